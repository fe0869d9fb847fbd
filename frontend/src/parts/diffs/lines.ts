/** The lines of a diff as they are drawn. */
import type { Schemas } from "../../api/types";

export type FileDiff = Schemas["FileDiff"];

export interface DiffLine {
  sign: string;
  text: string;
  /** In the file after the edit, or before it for a line that was removed. Null where that is not recorded. */
  number: number | null;
  /** Whether lines of the file are left out before this one. */
  follows: boolean;
  /** The part of the text that differs from the line that it replaces, or that replaces it. */
  changed?: [number, number];
}

const isWordy = (character = "") => /[\p{L}\p{N}_\ud800-\udfff]/u.test(character);

/** Marks what lies between the words that two lines begin and end with, if they have much in common. */
function markChange(old: DiffLine, now: DiffLine): void {
  const [a, b] = [old.text, now.text];
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head > 0 && isWordy(a[head - 1]) && (isWordy(a[head]) || isWordy(b[head]))) head--;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  while (tail > 0 && isWordy(a.at(-tail)) && (isWordy(a.at(-1 - tail)) || isWordy(b.at(-1 - tail)))) tail--;
  const common = (a.slice(0, head) + a.slice(a.length - tail)).trim().length;
  if (4 * common < Math.min(a.trim().length, b.trim().length)) return;
  old.changed = [head, a.length - tail];
  now.changed = [head, b.length - tail];
}

export function linesOf({ hunks }: FileDiff): DiffLine[] {
  const lines = hunks.flatMap((hunk, place) => {
    let [old, now] = [hunk.old_start ?? Number.NaN, hunk.new_start ?? Number.NaN];
    return hunk.lines.map((line, at): DiffLine => {
      const sign = line[0];
      const number = (sign === "-" ? old : now) || null;
      if (sign !== "+") old++;
      if (sign !== "-") now++;
      return { sign, text: line.slice(1), number, follows: place > 0 && at === 0 };
    });
  });
  const signs = lines.map(({ sign }) => sign).join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + added.length; at++) markChange(lines[at], lines[at + added.length]);
  }
  return lines;
}

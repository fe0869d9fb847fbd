/** Which lines of a program's output to show. */
import { holds } from "./text";

const MOST_CHARACTERS = 2000;

/** The lines as a terminal leaves them: a progress bar that redraws itself stands in its last state. */
export const linesOf = (text: string): string[] =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "");

/** The last lines, which say how it ended, or else those around the first match. Long lines count for several. */
export function firstWindow(lines: readonly string[], query: string, count: number): [from: number, to: number] {
  const match = lines.findIndex((line) => holds(line, query));
  const to = match < 0 ? lines.length : Math.min(lines.length, match + 3);
  let [from, characters] = [to, 0];
  while (from > 0 && to - from < count && (characters < MOST_CHARACTERS || (match >= 0 && from > match))) {
    characters += lines[--from].length;
  }
  return [from, to];
}

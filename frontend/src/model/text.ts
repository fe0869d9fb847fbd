/** Finding text in any letter case. */
import { isHolder } from "../api/json";

const patternOf = (query: string, flags: string) => new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);

/** Where `query` stands in `text`, as [from, to) pairs: the first `most` of them. */
export function findAll(text: string, query: string, most = 200): [number, number][] {
  const found: [number, number][] = [];
  if (!query) return found;
  for (const match of text.matchAll(patternOf(query, "giu"))) {
    if (found.push([match.index, match.index + match[0].length]) === most) break;
  }
  return found;
}

export const holds = (text: string, query: string): boolean => query !== "" && patternOf(query, "iu").test(text);

/** Whether a JSON value has the text in any of its names, strings or numbers. */
export function valueHolds(value: unknown, query: string): boolean {
  const pattern = patternOf(query, "iu");
  const pending = [value];
  while (pending.length) {
    const item = pending.pop();
    if (item == null) continue;
    if (!isHolder(item)) {
      if (pattern.test(String(item))) return true;
      continue;
    }
    if (!Array.isArray(item) && Object.keys(item).some((name) => pattern.test(name))) return true;
    for (const child of Object.values(item)) pending.push(child);
  }
  return false;
}

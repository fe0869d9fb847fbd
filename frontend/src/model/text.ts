/** Where `query` stands in `text`, in any letter case, as [from, to) pairs: the first `most` of them. */
export function findAll(text: string, query: string, most = 200): [number, number][] {
  const found: [number, number][] = [];
  if (!query) return found;
  for (const match of text.matchAll(new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu"))) {
    if (found.push([match.index, match.index + match[0].length]) === most) break;
  }
  return found;
}

export const holds = (text: string, query: string): boolean => findAll(text, query, 1).length > 0;

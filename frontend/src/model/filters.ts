/** Which nodes the reader wants to see. Values of one facet are alternatives; facets narrow each other. */
import { NONE, type TextField, type Tree } from "./tree";

export const FACETS = ["kind", "category", "status", "severity", "flag", "name"] as const;
export type Facet = (typeof FACETS)[number];

/** Each field is also the name of its URL parameter. `hide` lists names; `focus` is the key of a subtree's top. */
export type Filters = Record<Facet | "hide", readonly string[]> & { focus: string | null };

export const NO_FILTERS: Filters = {
  kind: [],
  category: [],
  status: [],
  severity: [],
  flag: [],
  name: [],
  hide: [],
  focus: null,
};

export function readFilters(query: URLSearchParams): Filters {
  const filters = { ...NO_FILTERS, focus: query.get("focus") };
  for (const facet of [...FACETS, "hide"] as const) filters[facet] = query.getAll(facet);
  return filters;
}

const fieldOf = (facet: Facet): TextField => (facet === "flag" ? "flags" : facet);

function valuesIn(facet: Facet, text: string | null): string[] {
  if (text === null) return [];
  return facet === "flag" ? (text.match(/\S+/g) ?? []) : [text];
}

/** 1 for each node that passes, by index. Null if nothing is filtered. */
export function applyFilters(tree: Tree, filters: Filters): Uint8Array | null {
  const focus = tree.indexOfKey(filters.focus);
  const facets = FACETS.filter((facet) => filters[facet].length);
  if (focus === NONE && !facets.length && !filters.hide.length) return null;

  const passes = new Uint8Array(tree.count);
  const keep = (field: TextField, wanted: (text: string | null) => boolean) => {
    const [allowed, codes] = [Uint8Array.from(tree.strings, (text) => Number(wanted(text))), tree.codes[field]];
    for (let node = 0; node < passes.length; node++) passes[node] &= allowed[codes[node]];
  };
  if (focus === NONE) passes.fill(1);
  else for (const node of tree.subtree(focus)) passes[node] = 1;
  for (const facet of facets) {
    keep(fieldOf(facet), (text) => valuesIn(facet, text).some((value) => filters[facet].includes(value)));
  }
  if (filters.hide.length) keep("name", (text) => !filters.hide.includes(text ?? ""));
  return passes;
}

/** The values that a facet has in this tree, with their counts, commonest first. */
export function facetCounts(tree: Tree, facet: Facet): [string, number][] {
  const perCode = new Int32Array(tree.strings.length);
  const codes = tree.codes[fieldOf(facet)];
  for (let node = 0; node < tree.count; node++) perCode[codes[node]]++;
  const counts = new Map<string, number>();
  perCode.forEach((count, code) => {
    if (!count) return;
    for (const value of valuesIn(facet, tree.strings[code])) counts.set(value, (counts.get(value) ?? 0) + count);
  });
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
}

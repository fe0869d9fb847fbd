/** Which nodes the reader wants to see. Values of one facet are alternatives; facets narrow each other. */
import type { Kind, Severity, Status } from "../api/types";
import { FLAG_MEANINGS } from "./flags";
import { NONE, type Tree } from "./tree";
import { isError } from "./walk";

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

/** The gravest last. */
export const SEVERITIES: readonly Severity[] = ["trace", "debug", "info", "warn", "error", "fatal"];

/** The facets whose values are the product's own. Any other value in a link is ignored. */
const CHOICES: Partial<Record<keyof Filters, readonly string[]>> = {
  kind: ["scope", "mark", "message"] satisfies Kind[],
  status: ["open", "ok", "error", "unset"] satisfies Status[],
  severity: SEVERITIES,
  flag: Object.keys(FLAG_MEANINGS),
};

export function readFilters(query: URLSearchParams): Filters {
  const filters = { ...NO_FILTERS, focus: query.get("focus") };
  for (const facet of [...FACETS, "hide"] as const) {
    filters[facet] = query.getAll(facet).filter((value) => CHOICES[facet]?.includes(value) ?? true);
  }
  return filters;
}

/** A facet's texts, and which of them each node has. A mark that reports an error has the status of a failed scope. */
function columnOf(tree: Tree, facet: Facet): { texts: (string | null)[]; codes: Int32Array } {
  const codes = tree.codes[facet === "flag" ? "flags" : facet];
  if (facet !== "status") return { texts: tree.strings, codes };
  const withMarks = codes.map((code, node) => (isError(tree, node) ? tree.strings.length : code));
  return { texts: [...tree.strings, "error"], codes: withMarks };
}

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
  const keep = (facet: Facet, wanted: (text: string | null) => boolean) => {
    const { texts, codes } = columnOf(tree, facet);
    const allowed = Uint8Array.from(texts, (text) => Number(wanted(text)));
    for (let node = 0; node < passes.length; node++) passes[node] &= allowed[codes[node]];
  };
  if (focus === NONE) passes.fill(1);
  else for (const node of tree.subtree(focus)) passes[node] = 1;
  for (const facet of facets) {
    keep(facet, (text) => valuesIn(facet, text).some((value) => filters[facet].includes(value)));
  }
  if (filters.hide.length) keep("name", (text) => !filters.hide.includes(text ?? ""));
  return passes;
}

/** The values that a facet has in this tree, with their counts, commonest first. */
export function facetCounts(tree: Tree, facet: Facet): [string, number][] {
  const { texts, codes } = columnOf(tree, facet);
  const perCode = new Int32Array(texts.length);
  for (let node = 0; node < tree.count; node++) perCode[codes[node]]++;
  const counts = new Map<string, number>();
  perCode.forEach((count, code) => {
    if (!count) return;
    for (const value of valuesIn(facet, texts[code])) counts.set(value, (counts.get(value) ?? 0) + count);
  });
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
}

/** The order of the table of marks, which its CSV has too. */
import type { Severity } from "../../api/types";
import { SEVERITIES } from "../../model/filters";
import type { NodeIndex, Tree } from "../../model/tree";
import { ancestryOf, fieldOf } from "./table";
import type { MarkRow } from "./types";

export interface Sort {
  /** One of the table's own, or a field's path. */
  column: string;
  descending: boolean;
}

type Value = string | number;

/** Marks that begin alike for this long are ties. */
const LONGEST_SORTED = 1000;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const alphabet = new Intl.Collator("en", { numeric: true });

const FROM_TREE = new Map<string, (tree: Tree, node: NodeIndex) => Value>([
  ["name", (tree, node) => tree.name(node)],
  ["severity", (tree, node) => SEVERITIES.indexOf(tree.severity(node) as Severity) + 1 || ""],
  ["ancestry", (tree, node) => ancestryOf(tree, node).join(" > ")],
  ["flags", (tree, node) => tree.flags(node).join(" ")],
]);

export const needsPayloads = ({ column }: Sort): boolean => column !== "offset" && !FROM_TREE.has(column);
export const isByTime = ({ column, descending }: Sort): boolean => column === "offset" && !descending;

/** A link's `sort`, such as `-data.latency`. One that names no column of the table is the order of time. */
export function sortIn(param: string | null, paths: readonly string[]): Sort {
  const column = param?.replace(/^-/, "") ?? "";
  const isKnown = FROM_TREE.has(column) || ["offset", "payload", ...paths].includes(column);
  return isKnown ? { column, descending: column !== param } : { column: "offset", descending: false };
}

/** The link's `sort` after a click on a column's title. */
export function sortAfterClick(sort: Sort, column: string): string | null {
  if (sort.column === column && !sort.descending) return `-${column}`;
  return column === "offset" ? null : column;
}

/** What a mark is sorted by, in a column that needs its payload. */
export const sortText = (row: MarkRow | undefined, { column }: Sort): string =>
  (column === "payload" ? (row?.summary ?? "") : fieldOf(row, column)).slice(0, LONGEST_SORTED);

/** Numbers by size and before text. Integers that a float cannot tell apart go by their digits. */
function ranksOf(values: Value[]): Map<Value, number> {
  const distinct = [...new Set(values)].map((value) => ({
    value,
    size: NUMBER.test(`${value}`) ? Number(value) : Number.POSITIVE_INFINITY,
  }));
  distinct.sort((a, b) => a.size - b.size || (a.size < 0 ? -1 : 1) * alphabet.compare(`${a.value}`, `${b.value}`));
  return new Map(distinct.map(({ value }, rank) => [value, rank]));
}

/** `marks` are in time order, which ties keep. Those with no value come last in both directions. */
export function sortMarks(tree: Tree, marks: Int32Array, sort: Sort, textOf: (node: NodeIndex) => string): Int32Array {
  if (sort.column === "offset") return sort.descending ? marks.slice().reverse() : marks;
  const read = FROM_TREE.get(sort.column) ?? ((_, node) => textOf(node));
  const values = Array.from(marks, (node) => read(tree, node));
  const ranks = ranksOf(values);
  const keys = values.map((value) =>
    value === "" || value === "null" ? ranks.size : (sort.descending ? -1 : 1) * (ranks.get(value) ?? 0),
  );
  return Int32Array.from(
    [...marks.keys()].sort((a, b) => keys[a] - keys[b]),
    (at) => marks[at],
  );
}

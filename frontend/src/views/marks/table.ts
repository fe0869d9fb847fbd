import { NONE, type NodeIndex, type Tree } from "../../model/tree";
import type { MarkRow } from "./types";

const LONGEST_ANCESTRY = 12;

/** The marks that pass, in time order. */
export function marksOf(tree: Tree, passes: Uint8Array | null): Int32Array {
  const [mark, kinds] = [tree.codeOf("mark"), tree.codes.kind];
  return tree.byTime.filter((node) => kinds[node] === mark && (!passes || passes[node] === 1));
}

/** Commonest first. */
export function countsByName(tree: Tree, marks: Int32Array): [string, number][] {
  const counts = new Map<string, number>();
  for (const node of marks) counts.set(tree.name(node), (counts.get(tree.name(node)) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/** The names above a node, from the top down. Of a very deep one, the nearest. */
export function ancestryOf(tree: Tree, node: NodeIndex): string[] {
  const names: string[] = [];
  let above = tree.parent[node];
  for (; above !== NONE && names.length < LONGEST_ANCESTRY; above = tree.parent[above]) names.push(tree.name(above));
  return [...(above === NONE ? [] : ["…"]), ...names.reverse()];
}

export const fieldOf = (row: MarkRow | undefined, path: string): string =>
  row && Object.hasOwn(row.fields, path) ? row.fields[path] : "";

/** A few marks of each name, whose fields are offered as columns. */
export function samplesOf(tree: Tree, marks: Int32Array, most: number): NodeIndex[] {
  const taken = new Map<number, number>();
  const samples: NodeIndex[] = [];
  for (const node of marks) {
    const count = taken.get(tree.codes.name[node]) ?? 0;
    if (count >= 3) continue;
    taken.set(tree.codes.name[node], count + 1);
    if (samples.push(node) === most) break;
  }
  return samples;
}

/**
 * The tree as a flat list of rows, after folding and filtering.
 *
 *     v agent              node 0   level 0
 *       > llm.chunk × 3    node 1   level 1   run 3: stands for nodes 1, 2 and 3
 *         done             node 4   level 1
 */
import { NONE, type NodeIndex, type Tree } from "./tree";

/** So many sibling marks in a row, all of one name, fold into one row. */
export const SHORTEST_RUN = 3;

/** What the reader has folded. It holds keys, so it outlasts a reload of the tree. */
export interface Folding {
  /** Whether a scope is open unless it is among `flipped`. */
  open: boolean;
  flipped: ReadonlySet<string>;
  /** A run is open if one of its marks is here. */
  shown: ReadonlySet<string>;
}

export const ALL_OPEN: Folding = { open: true, flipped: new Set(), shown: new Set() };
export const ALL_FOLDED: Folding = { ...ALL_OPEN, open: false };

export const LEAF = 0;
export const FOLDED = 1;
export const OPEN = 2;

export interface Rows {
  count: number;
  /** For a run, its first mark. */
  node: Int32Array;
  level: Int32Array;
  /** LEAF, FOLDED or OPEN. */
  state: Uint8Array;
  /** The marks of each row that stands for a run. */
  runs: Map<number, NodeIndex[]>;
  /** By node: its own row, else the row of the folded run that holds it, else -1. */
  rowOf: Int32Array;
  /** By node: 1 if it passes the filters or is an ancestor of one that does. Null if nothing is filtered. */
  kept: Uint8Array | null;
}

export interface RowOptions {
  passes?: Uint8Array | null;
  /** A node to list though it does not pass. */
  also?: NodeIndex;
  /** The top of the one subtree to list. */
  focus?: NodeIndex;
}

function withAncestors(tree: Tree, passes: Uint8Array, also: NodeIndex): Uint8Array {
  const kept = passes.slice();
  if (also !== NONE) kept[also] = 1;
  for (let rank = tree.count - 1; rank >= 0; rank--) {
    const node = tree.order[rank];
    if (kept[node] && tree.parent[node] !== NONE) kept[tree.parent[node]] = 1;
  }
  return kept;
}

function maskOf(tree: Tree, keys: ReadonlySet<string>): Uint8Array {
  const mask = new Uint8Array(tree.count);
  for (const key of keys) {
    const node = tree.indexOfKey(key);
    if (node !== NONE) mask[node] = 1;
  }
  return mask;
}

export function buildRows(tree: Tree, folding: Folding, { passes, also = NONE, focus = NONE }: RowOptions = {}): Rows {
  const { order, size, parent, codes } = tree;
  const kept = passes ? withAncestors(tree, passes, also) : null;
  const [flipped, shown] = [maskOf(tree, folding.flipped), maskOf(tree, folding.shown)];
  const most = tree.count + Math.floor(tree.count / SHORTEST_RUN);
  const rows: Rows = {
    count: 0,
    node: new Int32Array(most),
    level: new Int32Array(most),
    state: new Uint8Array(most),
    runs: new Map(),
    rowOf: new Int32Array(tree.count).fill(-1),
    kept,
  };
  const focused = focus !== NONE && (also === NONE || tree.contains(focus, also));
  const [first, last] = focused ? [tree.rank[focus], tree.rank[focus] + size[focus]] : [0, tree.count];
  const topDepth = focused ? tree.depth[focus] : 0;
  const markCode = tree.codeOf("mark");
  const isLoneMark = (node: NodeIndex) => codes.kind[node] === markCode && size[node] === 1;

  function add(node: NodeIndex, state: number, deeper = 0): void {
    rows.node[rows.count] = node;
    rows.level[rows.count] = tree.depth[node] - topDepth + deeper;
    rows.state[rows.count] = state;
    rows.rowOf[node] = rows.count++;
  }

  function hasKeptChild(rank: number): boolean {
    const end = rank + size[order[rank]];
    for (let child = rank + 1; child < end; child += size[order[child]]) if (!kept || kept[order[child]]) return true;
    return false;
  }

  /** Adds the marks of one name that follow each other from `rank`, and returns the rank after them. */
  function addMarks(rank: number): number {
    const head = order[rank];
    const marks: NodeIndex[] = [];
    for (; rank < last && parent[order[rank]] === parent[head]; rank += size[order[rank]]) {
      const node = order[rank];
      if (kept && !kept[node]) continue;
      if (!isLoneMark(node) || codes.name[node] !== codes.name[head]) break;
      marks.push(node);
    }
    if (marks.length < SHORTEST_RUN) {
      for (const mark of marks) add(mark, LEAF);
      return rank;
    }
    const open = marks.some((mark) => shown[mark]);
    rows.runs.set(rows.count, marks);
    add(head, open ? OPEN : FOLDED);
    for (const mark of marks) {
      if (open) add(mark, LEAF, 1);
      else rows.rowOf[mark] = rows.count - 1;
    }
    return rank;
  }

  for (let rank = first; rank < last; ) {
    const node = order[rank];
    if (kept && !kept[node]) rank += size[node];
    else if (isLoneMark(node)) rank = addMarks(rank);
    else {
      const state = !hasKeptChild(rank) ? LEAF : folding.open === !flipped[node] ? OPEN : FOLDED;
      add(node, state);
      rank += state === OPEN ? 1 : size[node];
    }
  }
  return rows;
}

/** The row that shows a node, or the nearest above it in the tree. -1 if there is none. */
export function nearestRow(tree: Tree, rows: Rows, node: NodeIndex): number {
  while (node !== NONE && rows.rowOf[node] < 0) node = tree.parent[node];
  return node === NONE ? -1 : rows.rowOf[node];
}

/** The row that `row` is indented under, or -1. */
export function parentRow(rows: Rows, row: number): number {
  let above = row - 1;
  while (above >= 0 && rows.level[above] >= rows.level[row]) above--;
  return above;
}

/** The row of the run that a mark is in, open or folded. -1 if it is in none. */
export function runRow(rows: Rows, mark: NodeIndex): number {
  const row = rows.rowOf[mark] ?? -1;
  if (row < 0 || rows.runs.has(row)) return row;
  const above = parentRow(rows, row);
  return rows.runs.has(above) ? above : -1;
}

export function withScopes(folding: Folding, keys: Iterable<string>, open: boolean): Folding {
  const flipped = new Set(folding.flipped);
  for (const key of keys) flipped[open === folding.open ? "delete" : "add"](key);
  return { ...folding, flipped };
}

export function withRow(folding: Folding, tree: Tree, rows: Rows, row: number, open: boolean): Folding {
  const key = tree.keys[rows.node[row]];
  const run = rows.runs.get(row);
  if (!run) return withScopes(folding, [key], open);
  const shown = new Set(folding.shown);
  if (open) shown.add(key);
  else for (const mark of run) shown.delete(tree.keys[mark]);
  return { ...folding, shown };
}

/** The folding in which a node has a row of its own: the same object, if it has one already. */
export function revealing(folding: Folding, tree: Tree, rows: Rows, node: NodeIndex): Folding {
  const row = rows.rowOf[node];
  // A mark is noted even so, or it would vanish when more of its name arrive and make it one of a run.
  const noted = tree.kind(node) !== "mark" || folding.shown.has(tree.keys[node]);
  if (row >= 0 && noted) return folding;
  const ancestors = tree.ancestors(node).map((above) => tree.keys[above]);
  const opened = row >= 0 ? folding : withScopes(folding, ancestors, true);
  return noted ? opened : { ...opened, shown: new Set(folding.shown).add(tree.keys[node]) };
}

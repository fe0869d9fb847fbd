/** The rows of the conversation: the tree in order, without the scopes that only hold other things. */
import { NONE, type NodeIndex, type Tree } from "../../model/tree";

export type RowType = "top" | "call" | "results" | "tool" | "message" | "mark" | "marks" | "agent" | "scope";

export interface Row {
  type: RowType;
  node: NodeIndex;
  /** How many sub-agents it is within. */
  depth: number;
  /** Whether a sub-agent or a run of marks is unfolded. */
  open?: boolean;
  /** The model calls and tool calls of a sub-agent, and its scopes that failed. */
  count?: number;
  errors?: number;
  /** The marks in a run. */
  marks?: NodeIndex[];
  /** A call that holds its tools has a second row after them, for the results that belong to none. */
  hasTools?: boolean;
}

export interface RowOptions {
  /** The keys of the sub-agents that are unfolded, and of the first marks of the runs that are. */
  open: ReadonlySet<string>;
  quiet: readonly string[];
  passes: Uint8Array | null;
}

const SHORTEST_RUN = 6;

function ownType(tree: Tree, node: NodeIndex): RowType {
  const kind = tree.kind(node);
  if (kind !== "scope") return kind;
  const category = tree.category(node);
  return category === "llm" ? "call" : category === "tool" ? "tool" : "scope";
}

/**
 * For each node, how many calls are beneath it, and whether it is a sub-agent. Graph frameworks call every step an
 * agent, so an agent counts only if it was started by a tool, or by an agent or a turn that makes calls of its own.
 */
function survey(tree: Tree): { calls: Int32Array; errors: Int32Array; isSubAgent: Uint8Array } {
  const errors = new Int32Array(tree.count);
  const calls = new Int32Array(tree.count);
  const makesCalls = new Uint8Array(tree.count);
  const agent = tree.codeOf("agent");
  const isAgent = (node: NodeIndex) => tree.codes.category[node] === agent && tree.kind(node) === "scope";
  for (let rank = tree.count - 1; rank >= 0; rank--) {
    const node = tree.order[rank];
    const parent = tree.parent[node];
    const type = ownType(tree, node);
    const isCall = type === "call" || type === "tool";
    if (isCall) makesCalls[node] = 1;
    if (parent === NONE) continue;
    calls[parent] += calls[node] + Number(isCall);
    errors[parent] += errors[node] + Number(tree.status(node) === "error");
    if (makesCalls[node] && !isAgent(node)) makesCalls[parent] = 1;
  }
  const isSubAgent = new Uint8Array(tree.count);
  const delegates = new Uint8Array(tree.count);
  for (const node of tree.order) {
    const parent = tree.parent[node];
    const inherited = parent === NONE ? 0 : delegates[parent];
    isSubAgent[node] = isAgent(node) && tree.size[node] > 1 ? inherited : 0;
    delegates[node] = makesCalls[node] | (isAgent(node) ? 0 : inherited);
  }
  return { calls, errors, isSubAgent };
}

function inOrder(tree: Tree, { open, passes }: RowOptions): Row[] {
  const { calls, errors, isSubAgent } = survey(tree);
  const rows: Row[] = [];
  const agentEnds: number[] = [];
  const results: Row[] = [];
  // A mark with no parent sorts after the whole run beside it, but belongs where it happened.
  const loose = tree.children(NONE).filter((node) => tree.kind(node) === "mark" && tree.size[node] === 1);
  const isLoose = new Set(loose);
  let placed = 0;
  const add = (row: Row) => (!passes || passes[row.node]) && rows.push(row);

  for (let rank = 0; rank < tree.count; rank++) {
    const node = tree.order[rank];
    while (agentEnds.length && rank >= agentEnds[agentEnds.length - 1]) agentEnds.pop();
    const depth = agentEnds.length;
    while (results.length && !tree.contains(results[results.length - 1].node, node)) add(results.pop() as Row);
    if (isLoose.has(node)) continue;
    while (depth === 0 && placed < loose.length && tree.compare(loose[placed], node) < 0) {
      add({ type: "mark", node: loose[placed++], depth });
    }
    const type = ownType(tree, node);
    if (isSubAgent[node]) {
      const unfolded = passes !== null || open.has(tree.keys[node]);
      add({ type: "agent", node, depth, open: unfolded, count: calls[node], errors: errors[node] });
      if (unfolded) agentEnds.push(rank + tree.size[node]);
      else rank += tree.size[node] - 1;
    } else if (type === "call" && calls[node]) {
      add({ type, node, depth, hasTools: true });
      results.push({ type: "results", node, depth });
    } else if (type !== "scope") {
      add({ type, node, depth });
    } else if (tree.parent[node] === NONE) {
      add({ type: "top", node, depth });
    } else if (!calls[node] || tree.status(node) === "error" || speaks(tree, node)) {
      add({ type, node, depth });
    }
  }
  for (const row of results.reverse()) add(row);
  for (const node of loose.slice(placed)) add({ type: "mark", node, depth: 0 });
  return rows;
}

/** The categories whose input may be a prompt, which the server then leaves out of the call that repeats it. */
const speaks = (tree: Tree, node: NodeIndex) => ["agent", "custom"].includes(tree.category(node) ?? "");

export function conversationRows(tree: Tree, options: RowOptions): Row[] {
  const rows = inOrder(tree, options);
  const folded: Row[] = [];
  const { name } = tree.codes;
  for (let from = 0, to = 1; from < rows.length; from = to++) {
    const { type, node, depth } = rows[from];
    if (type === "mark") {
      while (rows[to]?.type === "mark" && rows[to].depth === depth && name[rows[to].node] === name[node]) to++;
      if (to - from >= (options.quiet.includes(tree.name(node)) ? 2 : SHORTEST_RUN)) {
        const open = options.open.has(tree.keys[node]);
        folded.push({ type: "marks", node, depth, open, marks: rows.slice(from, to).map((row) => row.node) });
        if (!open) continue;
      }
    }
    for (let at = from; at < to; at++) folded.push(rows[at]);
  }
  return folded;
}

/** The keys to unfold so that `node` has a row. */
export function foldsOver(tree: Tree, options: RowOptions, node: NodeIndex): string[] {
  const { isSubAgent } = survey(tree);
  const keys = tree.ancestors(node).flatMap((above) => (isSubAgent[above] ? [tree.keys[above]] : []));
  const rows = conversationRows(tree, { ...options, open: new Set([...options.open, ...keys]) });
  const run = rows.find((row) => row.marks?.includes(node));
  if (run) keys.push(tree.keys[run.node]);
  return keys.filter((key) => !options.open.has(key));
}

export const standsForNode = (row: Row): boolean => row.type !== "marks" && row.type !== "results";

/** The row of a node, or else of the first thing beneath it. -1 if there is none. */
export function rowOf(tree: Tree, rows: readonly Row[], node: NodeIndex): number {
  if (node === NONE) return -1;
  const own = rows.findIndex((row) => row.node === node && standsForNode(row));
  return own >= 0 ? own : rows.findIndex((row) => row.node !== node && tree.contains(node, row.node));
}

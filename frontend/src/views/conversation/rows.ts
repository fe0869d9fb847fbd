/** The rows on the screen: the server's reading order, less what is folded or filtered. */
import type { Schemas } from "../../api/types";
import { NONE, type NodeIndex, type Tree } from "../../model/tree";

export type ReadingOrder = Schemas["ConversationRows"];
/** `marks` stands for a run of marks with one name. */
export type RowType = ReadingOrder["kind_names"][number] | "marks";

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
}

export interface RowOptions {
  /** The keys of the sub-agents that are unfolded, and of the first marks of the runs that are. */
  open: ReadonlySet<string>;
  quiet: readonly string[];
  passes: Uint8Array | null;
  /** Whether a mark of severity debug or trace is wanted. */
  wantsMinor(node: NodeIndex): boolean;
}

export interface Rows {
  rows: Row[];
  /** How many of each pass the filters, folded or not. */
  counts: { call: number; tool: number; minor: number };
}

const SHORTEST_RUN = 6;

/** An answer that begins at `start`, joined to the rows that were known before. */
export function extended(known: ReadingOrder | undefined, answer: ReadingOrder): ReadingOrder {
  if (!known || answer.start === 0) return answer;
  const column = (name: "ids" | "kinds" | "depths") => known[name].slice(0, answer.start).concat(answer[name]);
  return { ...answer, start: 0, ids: column("ids"), kinds: column("kinds"), depths: column("depths") };
}

function unfolded(tree: Tree, order: ReadingOrder, { open, passes, wantsMinor }: RowOptions): Rows {
  const rows: Row[] = [];
  const counts = { call: 0, tool: 0, minor: 0 };
  const agents: Required<Pick<Row, "depth" | "open" | "count" | "errors">>[] = [];
  let folded = 0;
  const leave = () => {
    const [left, around] = [agents.pop(), agents.at(-1)];
    folded -= Number(!left?.open);
    if (!left || !around) return;
    around.count += left.count;
    around.errors += left.errors;
  };
  order.ids.forEach((id, at) => {
    const [type, node, depth] = [order.kind_names[order.kinds[at]], tree.indexOfId(Math.abs(id)), order.depths[at]];
    while (agents.length && agents[agents.length - 1].depth >= depth) leave();
    if (node === NONE) return;
    const within = agents.at(-1);
    const isCall = (type === "call" || type === "tool") && !tree.text("flags", node)?.includes("copied");
    if (within && isCall) within.count++;
    if (within && id > 0 && tree.status(node) === "error") within.errors++;
    const passed = !passes || passes[node] === 1;
    if (passed && (isCall || type === "minor")) counts[type]++;
    const shown = passed && folded === 0 && (type !== "minor" || wantsMinor(node));
    if (type === "agent") {
      const row = { type, node, depth, open: passes !== null || open.has(tree.keys[node]), count: 0, errors: 0 };
      agents.push(row);
      folded += Number(!row.open);
      if (shown) rows.push(row);
    } else if (shown) {
      rows.push({ type: type === "minor" ? "mark" : type, node, depth });
    }
  });
  while (agents.length) leave();
  return { rows, counts };
}

export function conversationRows(tree: Tree, order: ReadingOrder, options: RowOptions): Rows {
  const { rows, counts } = unfolded(tree, order, options);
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
  return { rows: folded, counts };
}

/** The keys to unfold so that `node` has a row. */
export function foldsOver(tree: Tree, order: ReadingOrder, options: RowOptions, node: NodeIndex): string[] {
  const agent = order.kind_names.indexOf("agent");
  const subAgents = new Set(order.ids.filter((_, at) => order.kinds[at] === agent));
  const keys = tree.ancestors(node).flatMap((above) => (subAgents.has(tree.ids[above]) ? [tree.keys[above]] : []));
  const { rows } = conversationRows(tree, order, { ...options, open: new Set([...options.open, ...keys]) });
  const run = rows.find((row) => row.marks?.includes(node));
  if (run) keys.push(tree.keys[run.node]);
  return keys.filter((key) => !options.open.has(key));
}

export const standsForNode = (row: Row): boolean => row.type !== "marks" && row.type !== "closing";

/** The row of a node. -1 if there is none. */
export function rowOf(rows: readonly Row[], node: NodeIndex): number {
  return node === NONE ? -1 : rows.findIndex((row) => row.node === node && standsForNode(row));
}

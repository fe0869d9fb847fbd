import { expect, test } from "vitest";
import { applyFilters, NO_FILTERS } from "../../model/filters";
import { named, treeOf } from "../../model/testing";
import { conversationRows, extended, foldsOver, type ReadingOrder, type RowOptions, rowOf } from "./rows";

const TREE = treeOf(`
  run 0..9 category=agent
    ask 1..2 category=llm
      *chunk 1.1
      *chunk 1.2
    helper 3..6 category=agent
      inner 4..5 category=llm status=error
    *detail 7`);
const ORDER: ReadingOrder = {
  version: 1,
  start: 0,
  known: "0.0",
  kind_names: ["top", "call", "mark", "agent", "minor"],
  ids: Array.from(TREE.order, (node) => TREE.ids[node]),
  kinds: [0, 1, 2, 2, 3, 1, 4],
  depths: [0, 0, 0, 0, 0, 1, 0],
};
const CLOSED: RowOptions = { open: new Set(), quiet: ["chunk"], passes: null, wantsMinor: () => false };

const lines = (options: Partial<RowOptions> = {}) =>
  conversationRows(TREE, ORDER, { ...CLOSED, ...options }).rows.map(
    (row) => `${" ".repeat(row.depth)}${row.type} ${TREE.name(row.node)}`,
  );

test("sub-agents and quiet marks are folded, and still counted", () => {
  expect(lines()).toEqual(["top run", "call ask", "marks chunk", "agent helper"]);
  const { rows, counts } = conversationRows(TREE, ORDER, CLOSED);
  expect(rows[3]).toMatchObject({ count: 1, errors: 1, open: false });
  expect(counts).toEqual({ call: 2, tool: 0, minor: 1 });
});

test("a minor mark is shown when it is wanted", () => {
  expect(lines({ wantsMinor: () => true }).at(-1)).toBe("mark detail");
});

test("a link unfolds what hides its node", () => {
  for (const node of [named(TREE, "inner"), named(TREE, "chunk") + 1]) {
    const open = new Set(foldsOver(TREE, ORDER, CLOSED, node));
    const { rows } = conversationRows(TREE, ORDER, { ...CLOSED, open });
    expect(rows[rowOf(rows, node)].node).toBe(node);
  }
});

test("a filter looks inside sub-agents", () => {
  expect(lines({ passes: applyFilters(TREE, { ...NO_FILTERS, status: ["error"] }) })).toEqual([" call inner"]);
});

test("a later answer replaces the rows from its start", () => {
  const later = extended(ORDER, { ...ORDER, start: 6, ids: [90, 91], kinds: [1, 4], depths: [0, 0] });
  expect(later.ids).toEqual([...ORDER.ids.slice(0, 6), 90, 91]);
  expect(later.kinds).toEqual([0, 1, 2, 2, 3, 1, 1, 4]);
});

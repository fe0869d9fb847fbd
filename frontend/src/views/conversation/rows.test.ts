import { expect, test } from "vitest";
import { applyFilters, NO_FILTERS } from "../../model/filters";
import { named, treeOf } from "../../model/testing";
import type { Tree } from "../../model/tree";
import { conversationRows, foldsOver, type RowOptions, rowOf } from "./rows";

const CLOSED: RowOptions = { open: new Set(), quiet: ["chunk"], passes: null };
const lines = (tree: Tree, options: Partial<RowOptions> = {}) =>
  conversationRows(tree, { ...CLOSED, ...options }).map(
    (row) => `${" ".repeat(row.depth)}${row.type} ${tree.name(row.node)}`,
  );

const DELEGATING = treeOf(`
  run 0..9 category=agent
    step 1..8
      ask 1..2 category=llm
        *chunk 1.1
        *chunk 1.2
      helper 3..6 category=agent
        inner 4..5 category=llm status=error
      check 7..8 category=guardrail
  *orphan 2.5`);

test("sub-agents and quiet marks are folded, wrappers vanish, and an orphan stands where it happened", () => {
  expect(lines(DELEGATING)).toEqual([
    "top run",
    "call ask",
    "marks chunk",
    "mark orphan",
    "agent helper",
    "scope check",
  ]);
  expect(conversationRows(DELEGATING, CLOSED)[4]).toMatchObject({ count: 1, errors: 1, open: false });
});

test("a link unfolds what hides its node", () => {
  for (const node of [named(DELEGATING, "inner"), named(DELEGATING, "chunk") + 1]) {
    const rows = conversationRows(DELEGATING, { ...CLOSED, open: new Set(foldsOver(DELEGATING, CLOSED, node)) });
    expect(rows[rowOf(DELEGATING, rows, node)].node).toBe(node);
  }
});

test("a filter looks inside sub-agents", () => {
  const passes = applyFilters(DELEGATING, { ...NO_FILTERS, status: ["error"] });
  expect(lines(DELEGATING, { passes })).toEqual([" call inner"]);
});

test("the steps of a graph are not sub-agents, though they are called agents", () => {
  const graph = treeOf(`
    run 0..9 category=agent
      model 1..2 category=agent
        ask 1..2 category=llm`);
  expect(lines(graph)).toEqual(["top run", "scope model", "call ask"]);
});

test("results that belong to no tool call follow the step's tools", () => {
  const steps = treeOf(`
    run category=agent
      first category=llm
        ls category=tool
      second category=llm`);
  expect(lines(steps)).toEqual(["top run", "call first", "tool ls", "results first", "call second"]);
});

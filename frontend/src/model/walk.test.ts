import { expect, test } from "vitest";
import type { Spending } from "./cost";
import { named, treeOf } from "./testing";
import { spendingBeneath, statedApart } from "./totals";
import { NONE } from "./tree";
import { countBeneath, eventsAround, isError, step } from "./walk";

const tree = treeOf(`
  run 0..9
    call 1..3 status=error
      *first 2
      *tied 2
      *late 5 severity=fatal
    tool 3..4`);

function around(name: string) {
  const { before, after } = eventsAround(tree, named(tree, name));
  return [before, after].map((event) => event && `${tree.name(event.node)} ${event.edge}`);
}

test("the events around a node come from the whole tree, with ties in tree order", () => {
  expect(around("run")).toEqual([undefined, "call started"]);
  expect(around("first")).toEqual(["call started", "tied null"]);
  expect(around("tied")).toEqual(["first null", "call ended"]);
  expect(around("tool")).toEqual(["call ended", "late null"]);
  expect(around("late")).toEqual(["tool ended", "run ended"]);
});

test("stepping goes round the end, in both directions", () => {
  const failed = (node: number) => isError(tree, node);
  expect(step(tree.order, NONE, 1, failed)).toBe(named(tree, "call"));
  expect(step(tree.order, NONE, -1, failed)).toBe(named(tree, "late"));
  expect(step(tree.order, named(tree, "late"), 1, failed)).toBe(named(tree, "call"));
  expect(step(tree.order, 0, 1, () => false)).toBe(NONE);
  expect(["run", "call", "tool"].map((name) => countBeneath(tree, failed)(named(tree, name)))).toEqual([2, 1, 0]);
});

test("a subtree's usage leaves out the calls that are in no tally, and keeps unknown apart from zero", () => {
  const calls = treeOf([
    { id: 1 },
    { id: 2, parent: 1, tally: "model:m", tokens: 10 },
    { id: 3, parent: 1, category: "llm", tokens: 500, flags: "copied" },
    { id: 4, parent: 2, tally: "model:m", tokens: 5 },
  ]);
  const { usage } = spendingBeneath(calls, 0) as Spending;
  expect(usage).toMatchObject({ input_tokens: 15, output_tokens: null, cached_tokens: null, cost_usd: null });
  expect(statedApart({ ...usage, output_tokens: 3 }, usage, "output_tokens")).toBe(3);
  expect(statedApart(usage, usage, "input_tokens")).toBeNull();
});

import { expect, test } from "vitest";
import { applyFilters, facetCounts, NO_FILTERS, readFilters } from "./filters";
import { ALL_OPEN, buildRows } from "./rows";
import { named, treeOf } from "./testing";
import { NONE } from "./tree";
import { errorOrder } from "./walk";

const tree = treeOf(`
  run 0..100 status=error
    a 1..90 status=ok
      late 80..85 status=error
    b 2..80 status=ok
      first 3..4 status=error
      *log 50 severity=error`);
const names = (nodes: Iterable<number>) => Array.from(nodes, tree.name);

test("errors come in the order in which they struck", () => {
  expect(names(errorOrder(tree, NONE))).toEqual(["first", "log", "late", "run"]);
  expect(names(errorOrder(tree, named(tree, "a")))).toEqual(["a", "first", "log", "late", "run"]);
  const untimed = treeOf("run status=error\n  step status=error\n  old status=error flags=copied");
  expect(Array.from(errorOrder(untimed, NONE), untimed.name)).toEqual(["step", "run"]);
});

test("the filter for errors, and its count, take in the marks that report one", () => {
  const passes = applyFilters(tree, { ...NO_FILTERS, status: ["error"] });
  expect(names(tree.order.filter((node) => passes?.[node]))).toEqual(["run", "late", "first", "log"]);
  expect(facetCounts(tree, "status")).toContainEqual(["error", 4]);
});

test("a value that no node can have is ignored", () => {
  const query = new URLSearchParams("kind=bogus&kind=mark&status=x&severity=x&flag=x&name=x");
  expect(readFilters(query)).toEqual({ ...NO_FILTERS, kind: ["mark"], name: ["x"] });
});

test("a hidden name has no row, and its children take its place", () => {
  const hide = ["b"];
  const rows = buildRows(tree, ALL_OPEN, { passes: applyFilters(tree, { ...NO_FILTERS, hide }), hide });
  const listed = names(rows.node.subarray(0, rows.count)).map((name, row) => `${rows.level[row]} ${name}`);
  expect(listed).toEqual(["0 run", "1 a", "2 late", "1 first", "1 log"]);
});

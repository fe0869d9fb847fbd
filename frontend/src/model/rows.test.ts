import { expect, test } from "vitest";
import { applyFilters, type Filters, facetCounts, NO_FILTERS, readFilters } from "./filters";
import { ALL_FOLDED, ALL_OPEN, buildRows, FOLDED, nearestRow, type Rows, revealing, runRow, withRow } from "./rows";
import { named, treeOf } from "./testing";

const tree = treeOf(`
  agent 0..9 category=agent
    call 1..4 category=llm
      *chunk 1.1
      *chunk 1.2
      *usage 1.3 severity=warn
      *chunk 1.4
      *chunk 1.5
      *chunk 1.6
    tool 5..6 category=tool status=error
      *audit 7 flags=late
`);

function listed(rows: Rows): string[] {
  return Array.from({ length: rows.count }, (_, row) => {
    const run = rows.runs.get(row);
    const fold = rows.state[row] === FOLDED ? " >" : "";
    return `${" ".repeat(rows.level[row])}${tree.name(rows.node[row])}${run ? ` x${run.length}` : ""}${fold}`;
  });
}

function filtered(changes: Partial<Filters>, also?: number): string[] {
  const filters = { ...NO_FILTERS, ...changes };
  return listed(
    buildRows(tree, ALL_OPEN, { passes: applyFilters(tree, filters), focus: tree.indexOfKey(filters.focus), also }),
  );
}

test("three marks of one name in a row fold, and two do not", () => {
  expect(filtered({})).toEqual(["agent", " call", "  chunk", "  chunk", "  usage", "  chunk x3 >", " tool", "  audit"]);
});

test("a run opens to its marks, and closes again", () => {
  const opened = withRow(ALL_OPEN, tree, buildRows(tree, ALL_OPEN), 5, true);
  const rows = buildRows(tree, opened);
  expect(listed(rows).slice(5, 10)).toEqual(["  chunk x3", "   chunk", "   chunk", "   chunk", " tool"]);
  expect(runRow(rows, rows.node[8])).toBe(5);
  expect(listed(buildRows(tree, withRow(opened, tree, rows, 5, false)))).toEqual(filtered({}));
});

test("revealing a node opens its ancestors and its run, and nothing else", () => {
  const mark = tree.indexOfKey("k7");
  const folded = buildRows(tree, ALL_FOLDED);
  expect([listed(folded), nearestRow(tree, folded, mark)]).toEqual([["agent >"], 0]);
  const folding = revealing(ALL_FOLDED, tree, folded, mark);
  const rows = buildRows(tree, folding);
  expect(rows.node[rows.rowOf[mark]]).toBe(mark);
  expect(listed(rows).at(-1)).toBe(" tool >");
  expect(revealing(folding, tree, rows, mark)).toBe(folding);
});

test("filters keep ancestors for context", () => {
  expect(filtered({ flag: ["late"] })).toEqual(["agent", " tool", "  audit"]);
  expect(filtered({ status: ["error"] })).toEqual(["agent", " tool"]);
  expect(filtered({ category: ["llm", "tool"] })).toEqual(["agent", " call", " tool"]);
  expect(filtered({ kind: ["scope"], severity: ["warn"] })).toEqual([]);
});

test("hiding a name joins the marks on either side of it", () => {
  expect(filtered({ hide: ["usage", "audit"] })).toEqual(["agent", " call", "  chunk x5 >", " tool"]);
});

test("a focus lists one subtree, and the selected node is listed whatever the filters", () => {
  expect(filtered({ focus: "k9" })).toEqual(["tool", " audit"]);
  expect(filtered({ focus: "k9" }, named(tree, "usage"))).toEqual(["agent", " call", "  usage", " tool", "  audit"]);
  expect(filtered({ focus: "no such key" })).toEqual(filtered({}));
});

test("facets count their values, and filters are read from a URL", () => {
  expect(facetCounts(tree, "kind")).toEqual([
    ["mark", 7],
    ["scope", 3],
  ]);
  expect(readFilters(new URLSearchParams("hide=a%2Cb&hide=c&focus=k")).hide).toEqual(["a,b", "c"]);
});

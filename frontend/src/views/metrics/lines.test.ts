import { expect, test } from "vitest";
import type { MetricPage, Series } from "../../api/types";
import { SECOND } from "../../model/format";
import { treeOf } from "../../model/testing";
import { Readings } from "../../trace/readings";
import { chartLinesOf } from "./lines";

function page(accumulates: boolean, marks: number[], values: number[]): MetricPage {
  const series = { key: "k", instrument: "i", label: "", accumulates, marks, values, buckets: [] };
  return { cursor: 1, more: false, series: [series as unknown as Series], rejected: [] };
}

test.each([
  [true, [2, 5]],
  [false, [2, 3]],
])("points follow time, whatever their order of arrival, and a mark sent again counts once", (accumulates, values) => {
  const readings = new Readings();
  readings.take(page(accumulates, [2], [3]));
  readings.take(page(accumulates, [2, 3], [3, 2]));
  const tree = treeOf("run 0..9\n  *later 5\n  *sooner 1");
  expect(chartLinesOf(tree, 0, null, readings).instruments).toMatchObject([[{ values }]]);
});

test("tokens add up, context does not, and a call that is in no tally counts nowhere", () => {
  const call = { parent: 1, category: "llm", tally: "model:m" };
  const tree = treeOf([
    { id: 1, start: 0 },
    { id: 2, ...call, start: 1, end: 2, tokens: 10 },
    { id: 3, ...call, start: 3, end: 6, tokens: 30, status: "error" },
    { id: 4, ...call, start: 7, end: 8, tokens: 99, tally: undefined },
  ]);
  const { tokens, context, cost, models } = chartLinesOf(tree, 0, null, new Readings());
  expect([tokens[0].values, context[0].values, cost]).toEqual([[10, 40], [10, 30], []]);
  expect(models).toMatchObject([{ count: 2, errors: 1, durations: [SECOND, 3 * SECOND], slowest: 2 }]);
});

test("a run without times is plotted by number", () => {
  const { timed, lastX } = chartLinesOf(
    treeOf("run\n  a tally=model:m\n  b tally=model:m"),
    Number.NaN,
    null,
    new Readings(),
  );
  expect([timed, lastX]).toEqual([false, 2]);
});

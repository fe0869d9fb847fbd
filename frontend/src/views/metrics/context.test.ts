import { expect, test } from "vitest";
import type { Usage } from "../../api/types";
import { treeOf } from "../../model/testing";
import { contextOf, threadsOf } from "./context";
import { stackedPoints } from "./points";

test("a thread's calls are numbered and stacked, with a compaction between two and a break on one", () => {
  const tree = treeOf("run\n  a tally=model:m\n  side tally=model:m\n  *compaction\n  b tally=model:m");
  const usages = [null, [100, 60, 30], [5, 0, 0], null, [40, 0, 35]];
  tree.usage = (node) => {
    const [input_tokens, cache_read_tokens, cache_write_tokens] = usages[node] ?? [];
    return { input_tokens, cache_read_tokens, cache_write_tokens } as Usage;
  };
  const [main] = threadsOf(tree, [
    { calls: [3], agent: null, compactions: [] },
    { calls: [2, 5], agent: null, compactions: [[4, 1]] },
  ]);
  const { axis, lines, signs } = contextOf(tree, main, new Map([[4, "a pause"]]), null, null);
  expect(lines.map(({ values }) => values)).toEqual([
    [60, 0],
    [30, 35],
    [10, 5],
  ]);
  expect(stackedPoints(lines, axis.x).data.join(" ")).toBe("1,2 100,40 90,35 60,0");
  expect(signs).toEqual([
    { kind: "compaction", node: 3, x: 1.5, text: "100 to 40 tokens" },
    { kind: "cache_break", node: 4, x: 2, text: "a pause" },
  ]);
});

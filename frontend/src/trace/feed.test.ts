import { expect, test, vi } from "vitest";
import type { Watcher } from "../api/socket";
import type { DataSource } from "../api/source";
import type { Overview, Update } from "../api/types";
import { nodesOf, outlineOf, pageOf, type TestNode } from "../model/testing";
import { Feed } from "./feed";

const [root, a, b] = nodesOf("root 0..9\n  a 1..2\n  b 3..4");

function overview(node_count: number, ids: string[] = [], places: number[] = [], trace_count = ids.length): Overview {
  return { node_count, traces: ids.map((id) => ({ id })), places, trace_count } as Overview;
}

function update(nodes: TestNode[], cursor: number, count: number, rest: Partial<Update> = {}): Update {
  return {
    epoch: "1",
    cursor,
    more: false,
    nodes: pageOf(nodes),
    overview: overview(count),
    ...rest,
  };
}

/** A feed whose source answers requests with `answers`, in turn. */
async function started(...answers: Update[]) {
  const asked: unknown[] = [];
  let watcher: Watcher<Update> | undefined;
  const source: DataSource = {
    subject: null,
    url: () => null,
    get: async <T>(_endpoint: string, params?: { after?: unknown }) => {
      asked.push(params?.after);
      return answers.shift() as T;
    },
    watch(given) {
      watcher = given;
      return () => {};
    },
  };
  const feed = new Feed(source);
  const shown: string[] = [];
  feed.subscribe(() => shown.push(outlineOf(feed.get().tree).join().replaceAll(" ", "")));
  feed.run(null);
  const watching = await vi.waitUntil(() => watcher, 20_000);
  watching.ask();
  return { feed, asked, shown, watcher: watching };
}

test("the first page is shown at once, and watching starts where loading ended", async () => {
  const { asked, shown, watcher } = await started(update([root], 1, 3, { more: true }), update([a, b], 3, 3));
  expect([asked, shown]).toEqual([
    [0, 1],
    ["root", "root,a,b"],
  ]);
  expect(watcher.ask()).toEqual({ after: 3, epoch: "1" });
});

test("a new epoch reloads, and the old tree stays on show until the new one is whole", async () => {
  const merged = { epoch: "2" };
  const { shown, watcher } = await started(
    update([a], 1, 1),
    update([root], 2, 3, { ...merged, more: true }),
    update([a, b], 4, 3, merged),
  );
  await watcher.answer(update([], 4, 3, merged));
  expect(shown).toEqual(["a", "root,a,b"]);
});

test("a node that has gone is noticed by the count", async () => {
  const { shown, watcher } = await started(update([root, a, b], 3, 3), update([root, b], 4, 2));
  await watcher.answer(update([], 4, 2));
  expect(shown).toEqual(["root,a,b", "root,b"]);
});

test("a session's changed traces take their places, and one that has gone reloads", async () => {
  const { feed, watcher } = await started(
    update([root], 1, 1, { overview: overview(1, ["a", "c"]) }),
    update([root], 3, 1, { overview: overview(1, ["b", "d"]) }),
  );
  const ids = () => feed.get().overview?.traces.map(({ id }) => id);
  await watcher.answer(update([], 2, 1, { overview: overview(1, ["b", "c"], [1, 2], 3) }));
  expect(ids()).toEqual(["a", "b", "c"]);
  watcher.ask();
  await watcher.answer(update([], 3, 1, { overview: overview(1, ["d"], [1], 2) }));
  expect(ids()).toEqual(["b", "d"]);
});

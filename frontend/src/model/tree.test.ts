import { expect, test } from "vitest";
import { SECOND } from "./format";
import { named, nodesOf, outlineOf, pageOf, seeded, type TestNode, treeOf } from "./testing";
import { NONE, Tree } from "./tree";

test("siblings go by time, then position, then key, and the untimed come last", () => {
  const tree = treeOf([
    { id: 1, name: "untimed", position: 0 },
    { id: 2, name: "late", start: 2 },
    { id: 3, name: "tie b", start: 1, position: 7, key: "b" },
    { id: 4, name: "tie a", start: 1, position: 7, key: "a" },
    { id: 5, name: "tie first", start: 1, position: 6, key: "z" },
  ]);
  expect(outlineOf(tree)).toEqual(["tie first", "tie a", "tie b", "late", "untimed"]);
});

test("a child waits at the top level until its parent comes", () => {
  const [root, child] = nodesOf("root 0..9\n  child 1..2");
  const tree = treeOf([child]);
  expect(tree.parent[0]).toBe(NONE);
  tree.apply(pageOf([root]));
  expect(outlineOf(tree)).toEqual(["root", "  child"]);
});

test("pages with different origins share one clock", () => {
  const tree = new Tree();
  tree.apply(pageOf([{ id: 1, name: "untimed" }], 0));
  tree.apply(pageOf([{ id: 2, name: "b", start: 1_800_000_010 }], 1_800_000_010));
  tree.apply(pageOf([{ id: 3, name: "a", start: 1_800_000_004 }], 1_800_000_004));
  expect(tree.start[named(tree, "b")] - tree.start[named(tree, "a")]).toBe(6 * SECOND);
  expect(tree.timeAt(tree.start[named(tree, "a")] + 1)).toBe("2027-01-15T08:00:04.000000001Z");
  expect(tree.offsetOf("2027-01-15T08:00:10.000000007Z")).toBe(7);
});

test.each(Array.from({ length: 40 }, (_, seed) => seed))(
  "any batching of changing nodes ends in one tree (%i)",
  (seed) => {
    const random = seeded(seed * 7919);
    const below = (count: number) => Math.floor(random() * count);
    const version = (id: number, parent: number): TestNode => ({
      id,
      parent,
      name: `n${id}`,
      start: below(8),
      position: below(3),
    });
    const final = Array.from({ length: 60 }, (_, at) => version(at + 1, below(at + 1)));
    // The earlier versions have any parent at all, so they also loop.
    const earlier = final.filter(() => random() < 0.5).map(({ id }) => version(id, below(61)));
    const stream = [...earlier, ...final.toSorted(() => random() - 0.5), ...final.slice(0, 9)];
    const tree = new Tree();
    while (stream.length) {
      tree.apply(pageOf(stream.splice(0, 1 + below(12)), below(5)));
      expect(new Set(tree.order).size).toBe(tree.count);
    }
    expect(outlineOf(tree)).toEqual(outlineOf(treeOf(final)));
  },
);

test("a chain 50,000 deep and a scope with 200,000 children are ordered", () => {
  const chain = treeOf(Array.from({ length: 50_000 }, (_, at) => ({ id: at + 1, parent: at })).reverse());
  expect(chain.depth[chain.indexOfId(50_000)]).toBe(49_999);
  expect(chain.ancestors(chain.indexOfKey("k50000"))).toHaveLength(49_999);
  const wide = treeOf([
    { id: 1 },
    ...Array.from({ length: 200_000 }, (_, at) => ({ id: at + 2, parent: 1, start: -at })),
  ]);
  expect(wide.children(0)).toHaveLength(200_000);
  expect(wide.ids[wide.order[1]]).toBe(200_001);
}, 60_000);

test("a node that changes loses what it no longer has", () => {
  const tree = treeOf([{ id: 1, status: "open", flags: "late orphan", tokens: 5 }]);
  expect([tree.flags(0), tree.usage(0)?.input_tokens]).toEqual([["late", "orphan"], 5]);
  tree.apply(pageOf([{ id: 1, status: "ok" }]));
  expect([tree.count, tree.status(0), tree.flags(0), tree.usage(0)]).toEqual([1, "ok", [], null]);
});

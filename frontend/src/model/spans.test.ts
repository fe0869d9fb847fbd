import { expect, test } from "vitest";
import { SECOND } from "./format";
import { layOut, Shape } from "./spans";
import { treeOf } from "./testing";

function drawn(outline: string, running = false): string[] {
  const tree = treeOf(outline);
  const { from, to, shape } = layOut(tree, () => running);
  const shapeName = (node: number) => Object.entries(Shape).find(([, value]) => value === shape[node])?.[0];
  return Array.from(
    tree.order,
    (node) => `${tree.name(node)} ${shapeName(node)} ${from[node] / SECOND}..${to[node] / SECOND}`,
  );
}

test("an open scope reaches the present while its run goes on, else the last that was heard", () => {
  const outline = "run 0.. status=open\n  tool 1.. status=open\n  *note 4";
  expect(drawn(outline, true)).toEqual(["run open 0..Infinity", "tool open 1..Infinity", "note point 4..4"]);
  expect(drawn(outline)).toEqual(["run open 0..4", "tool open 1..4", "note point 4..4"]);
});

test("a step with one time is an estimate back to the step before, and what has none lies within its parent", () => {
  const outline = `
    run
      question 0.. kind=message
      one 3.. category=llm
        call
      *note 4
      two 5.. category=llm
      thanks 60.. kind=message
      three 62.. category=llm`;
  expect(drawn(outline)).toEqual([
    "run estimate 0..62",
    "question point 0..0",
    "one estimate 0..3",
    "call within 0..3",
    "note point 4..4",
    "two estimate 3..5",
    "thanks point 60..60",
    "three estimate 60..62",
  ]);
});

test("a step is not charged with a sub-agent before it, nor drawn back to a later time", () => {
  const outline = `
    run 1..30
      one 2.. category=llm
        helper 3..20 category=agent
      two 24.. category=llm
      three 24.. category=llm`;
  expect(drawn(outline)).toEqual([
    "run bar 0..29",
    "one estimate 0..19",
    "helper bar 2..19",
    "two estimate 19..23",
    "three point 23..23",
  ]);
});

test("an end before its start, or with no start, is never drawn as a recorded duration", () => {
  expect(drawn("run 0..9\n  backwards 5..3\n  tail ..7")).toEqual([
    "run bar 0..9",
    "backwards estimate 3..5",
    "tail point 7..7",
  ]);
});

test("with no times at all, each step takes one unit", () => {
  expect(drawn("run\n  one\n    a\n    b\n  *note\n  two")).toEqual([
    "run bar 0..3",
    "one bar 0..1",
    "a bar 0..0.5",
    "b bar 0.5..1",
    "note point 1.5..1.5",
    "two bar 2..3",
  ]);
});

test("the steps of a sub-agent widen the step that started it", () => {
  expect(drawn("run\n  one\n    helper category=agent\n      a\n      b\n  two")).toEqual([
    "run bar 0..3",
    "one bar 0..2",
    "helper bar 0..2",
    "a bar 0..1",
    "b bar 1..2",
    "two bar 2..3",
  ]);
});

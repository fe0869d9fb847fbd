import { expect, test } from "vitest";
import { treeOf } from "../../model/testing";
import { sortAfterClick, sortIn, sortMarks } from "./sorting";
import { marksOf, pathFor } from "./table";

function sorted(param: string, values: string[]): string[] {
  const tree = treeOf(values.map((_, at) => `*m ${at}`).join("\n"));
  const order = sortMarks(tree, marksOf(tree, null), sortIn(param, ["data.v"]), (node) => values[node]);
  return Array.from(order, (node) => values[node]);
}

test("numbers go by size and before text, and what has no value comes last", () => {
  const rising = ["-10", "-2.5", "1e-07", "0.25", "0.5", "9", "9007199254740992", "9007199254740993", "a2", "a10", "B"];
  const mixed = ["", ...[...rising].reverse(), "null"];
  expect(sorted("data.v", mixed)).toEqual([...rising, "", "null"]);
  expect(sorted("-data.v", mixed)).toEqual([...rising.reverse(), "", "null"]);
});

test("severities go by gravity, and ties by time", () => {
  const tree = treeOf("*a 1 severity=warn\n*b 2\n*c 3 severity=error\n*d 4 severity=warn\n*e 5 severity=info");
  const order = sortMarks(tree, marksOf(tree, null), sortIn("-severity", []), () => "");
  expect(Array.from(order, tree.name).join("")).toBe("cadeb");
});

test("a click sorts, a second turns the order round, and a column that is gone sorts nothing", () => {
  expect(sortAfterClick(sortIn(null, []), "name")).toBe("name");
  expect(sortAfterClick(sortIn("name", []), "name")).toBe("-name");
  expect(sortAfterClick(sortIn("-offset", []), "offset")).toBeNull();
  expect(sortIn("-data.gone", [])).toEqual(sortIn(null, []));
});

test.each([
  ["data.latency", "data.latency"],
  ["latency", "data.latency"],
  [" route ", "data.route"],
  ["by", "metadata.by"],
  ["data", "data"],
])("Enter on %j adds what was typed", (typed, path) => {
  expect(pathFor(typed, ["data.latency_ms", "data.route", "metadata.route", "metadata.by"])).toBe(path);
});

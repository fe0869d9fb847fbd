import { expect, test } from "vitest";
import { type FileDiff, linesOf } from "./lines";

const drawn = (lines: string[], start: number | null = null) =>
  linesOf({ hunks: [{ lines, old_start: start, new_start: start }] } as FileDiff);

test("lines are numbered only where the place in the file is known", () => {
  expect(drawn([" a", "-b", "-c", "+d", " e"], 7).map((line) => line.number)).toEqual([7, 8, 9, 8, 9]);
  expect(drawn([" a", "+b"]).map((line) => line.number)).toEqual([null, null]);
});

test.each([
  ["wait(first, 10)", "wait(final, 10)", ["first", "final"]],
  ["x = 1 ", "x = 1", [" ", ""]],
  ["import os", "return total", [undefined, undefined]],
])("the changed words of %j are marked", (old, now, parts) => {
  expect(drawn([`-${old}`, `+${now}`]).map(({ text, changed }) => changed && text.slice(...changed))).toEqual(parts);
});

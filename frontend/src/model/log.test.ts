import { expect, test } from "vitest";
import { firstWindow, linesOf } from "./log";

test("a line that was drawn over stands in its last state", () => {
  expect(linesOf("10%\r50%\r100%\r\ndone\r\n\n")).toEqual(["100%", "done"]);
});

test("a log opens at its end, or at the first match", () => {
  const lines = Array.from({ length: 100 }, (_, at) => `line ${at}.`);
  expect(firstWindow(lines, "", 10)).toEqual([90, 100]);
  expect(firstWindow(lines, "LINE 40.", 10)).toEqual([33, 43]);
  expect(firstWindow([...lines, "x".repeat(5000)], "", 10)).toEqual([100, 101]);
});

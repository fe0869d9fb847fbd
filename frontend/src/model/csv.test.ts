import { expect, test } from "vitest";
import { csvCell } from "./csv";

test.each(["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r=1", "＝1"])("%j cannot run as a formula", (text) => {
  expect(csvCell(text)).toBe(`"'${text}"`);
});

test("numbers stay numbers, and text is quoted where it must be", () => {
  expect(["-1.5", "-2e-7", "", "a,b", 'say "x"', "a;=1"].map(csvCell)).toEqual([
    "-1.5",
    "-2e-7",
    "",
    '"a,b"',
    '"say ""x"""',
    '"a;=1"',
  ]);
});

import { expect, test } from "vitest";
import { labelChoices } from "./labelChoices";

test("a label is completed, and a new one can always be made", () => {
  const known = ["bad tool", "not bad", "Bad", "bad"];
  expect(labelChoices(known, "")).toEqual(known);
  expect(labelChoices(known, "bad ")).toEqual(["bad", "Bad", "bad tool", "not bad"]);
  expect(labelChoices(known, "BAD T")).toEqual(["bad tool", "BAD T"]);
  expect(labelChoices(known, "tool")).toEqual(["tool", "bad tool"]);
  expect(labelChoices([], " ")).toEqual([]);
});

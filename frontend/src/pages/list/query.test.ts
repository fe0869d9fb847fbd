import { expect, test } from "vitest";
import { isNarrowed, readQuery } from "./query";

test("damaged parameters are left out", () => {
  const query = readQuery("?sort=bogus&status=ok&status=fine&min_reward=x&since=soon&exception=maybe&task=hello");
  expect(query).toEqual({ sort: "-received", status: ["ok"], outcome: [], job: [], task: "hello" });
});

test("sorting and paging do not narrow the list", () => {
  expect(isNarrowed(readQuery("?sort=cost&cursor=abc"))).toBe(false);
  expect(isNarrowed(readQuery("?max_reward=0"))).toBe(true);
});

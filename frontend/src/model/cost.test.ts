import { expect, test } from "vitest";
import type { Usage } from "../api/types";
import { costNote, costText, withEstimatesUnbroken } from "./cost";
import { usageFrom } from "./usage";

function read(amounts: Partial<Usage>, unpriced_call_count = 0) {
  const spending = { usage: usageFrom((field) => amounts[field] ?? null), unpriced_call_count };
  return [costText(spending), costNote(spending)];
}

test("a total says what it is made of, and what it lacks", () => {
  expect(read({ cost_usd: 1 })).toEqual(["$1.00", ""]);
  expect(read({ estimated_cost_usd: 2 })).toEqual(["≈ $2.00", "estimated from list prices"]);
  expect(read({ cost_usd: 1, estimated_cost_usd: 2 }, 3)).toEqual([
    "≈ $3.00+",
    "$1.00 reported, ≈ $2.00 estimated from list prices, 3 calls with no known cost",
  ]);
  expect(read({}, 1)).toEqual(["–", "1 call with no known cost"]);
});

test("a sentence may break anywhere but within an estimate", () => {
  expect(withEstimatesUnbroken("Cost ≈ $0.12, then ≈ $3").split(" ")).toEqual([
    "Cost",
    "≈\u00a0$0.12,",
    "then",
    "≈\u00a0$3",
  ]);
});

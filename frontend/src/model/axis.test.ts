import { expect, test } from "vitest";
import { Axis, confine, idleGaps, readRange, tickLabel, tickStep, ticksIn, writeRange, zoomed } from "./axis";
import { clustersIn } from "./clusters";
import { HOUR, MILLISECOND, MINUTE, SECOND } from "./format";
import { layOut } from "./spans";
import { treeOf } from "./testing";

function gapsOf(outline: string) {
  const tree = treeOf(outline);
  return idleGaps(tree, layOut(tree));
}

test("a pause is idle though an agent is open across it, and a long tool call is not", () => {
  const gaps = gapsOf(`
    session 0..4000 category=agent
      call 0..2 category=llm
      build 3..300 category=tool
      call 3900..3902 category=llm
      call 3903..4000 category=llm`);
  expect(gaps).toEqual([[300 * SECOND, 3900 * SECOND]]);
});

test("steps at an even pace have no idle gaps", () => {
  expect(gapsOf("run\n  a 0..\n  b 30..\n  c 70..\n  d 100..")).toEqual([]);
});

test("a squeezed axis keeps the order of time, and can be read back", () => {
  const axis = new Axis([[10 * SECOND, HOUR]], HOUR + 10 * SECOND);
  expect(axis.placeOf(5 * SECOND)).toBe(5 * SECOND);
  expect(axis.placeOf(HOUR + 10 * SECOND)).toBe(21 * SECOND);
  for (const time of [0, 10 * SECOND, 20 * MINUTE, HOUR, 2 * HOUR]) {
    expect(axis.timeAt(axis.placeOf(time))).toBeCloseTo(time, 0);
  }
  expect(ticksIn([0, HOUR + 10 * SECOND], 10 * SECOND, 0, axis.gaps)).toEqual([
    0,
    10 * SECOND,
    HOUR,
    HOUR + 10 * SECOND,
  ]);
});

test("zooming keeps the place under the pointer, and a range stays within the whole", () => {
  expect(zoomed([0, 1000], 0.25, 0.5)).toEqual([125, 625]);
  expect(confine([900, 1100], 1000)).toEqual([800, 1000]);
  expect(confine([-50, 2000], 1000)).toBeNull();
});

test("a range goes through a URL to the nanosecond, and a damaged one is no range", () => {
  expect(writeRange([0, 10 * SECOND])).toBe("0_10");
  expect(readRange(writeRange([1_500_000_001, 2 * SECOND]))?.map(Math.round)).toEqual([1_500_000_001, 2 * SECOND]);
  for (const text of [null, "", "x", "3_1", "1_", "_1", "1_2_3", "0_1e999", "-5_1"]) expect(readRange(text)).toBeNull();
});

test("ticks are round, and their labels tell neighbours apart", () => {
  expect([130, 0.3 * SECOND, 11 * SECOND, 40 * MINUTE].map((least) => tickStep(least, true))).toEqual([
    200,
    0.5 * SECOND,
    15 * SECOND,
    HOUR,
  ]);
  expect(tickLabel(500 * MILLISECOND, 100 * MILLISECOND)).toBe("500 ms");
  expect(tickLabel(12 * SECOND + 2 * MILLISECOND, 2 * MILLISECOND)).toBe("12.002 s");
  expect(tickLabel(65.5 * SECOND, SECOND / 2)).toBe("1:05.5");
  expect(tickLabel(3 * HOUR + 5 * MINUTE, 5 * MINUTE)).toBe("3:05:00");
});

test("marks merge by pixel, none in view is lost, and the work follows the pixels", () => {
  const times = Float64Array.from({ length: 1_000_000 }, (_, at) => at);
  let asked = 0;
  const pxOf = (time: number) => {
    asked++;
    return time / 1000;
  };
  const clusters = clustersIn(times, pxOf, 1000, () => 10);
  expect(clusters).toHaveLength(100);
  expect(clusters.reduce((sum, { count }) => sum + count, 0)).toBe(1_000_000);
  expect(asked).toBeLessThan(3000);
  expect(clustersIn(times.subarray(0, 25_000), pxOf, 25, () => 10).map(({ count }) => count)).toEqual([10_000, 15_000]);
});

import { useEffect, useMemo, useState } from "react";
import { MILLISECOND, MINUTE } from "../model/format";
import { useExplorer } from "./context";

/** A run whose last event is further from this browser's clock is being replayed, or has a clock of its own. */
const SAME_CLOCK = 10 * MINUTE;

/** The present on the tree's clock, renewed every `everyMs` while a run is going. NaN while none is. */
export function usePresent(everyMs: number): number {
  const { tree, totals, connection } = useExplorer();
  const latest = tree.offsetOf(totals.last);
  const ticking = connection === "live" && totals.status === "running" && Number.isFinite(latest);
  const heard = useMemo(() => ({ latest, atMs: Date.now() }), [latest]);
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => document.hidden || setTick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [ticking, everyMs]);

  if (!ticking || tree.origin === null) return Number.NaN;
  const byClock = Number(BigInt(Date.now()) * 1_000_000n - tree.origin);
  const sameClock = byClock >= latest && byClock - (Date.now() - heard.atMs) * MILLISECOND - latest < SAME_CLOCK;
  return sameClock ? byClock : latest + (Date.now() - heard.atMs) * MILLISECOND;
}

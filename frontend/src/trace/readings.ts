/** What the server has measured so far, by the id of each node, so that a node that changes replaces itself. */
import { useMemo, useReducer } from "react";
import type { MetricPage, Series } from "../api/types";
import { useLoad } from "../api/useLoad";
import { useExplorer } from "./context";

export interface MetricReading {
  series: Series;
  value: number;
  bucket: number | undefined;
}

export class Readings {
  cursor = 0;
  more = true;
  readonly ofMark = new Map<number, MetricReading[]>();
  readonly rejected = new Map<number, string>();
  private readonly series = new Map<string, Series>();

  take(page: MetricPage): void {
    const fresh = new Map<number, MetricReading[]>();
    for (const sent of page.series) {
      const series = this.series.get(sent.key) ?? sent;
      this.series.set(series.key, series);
      sent.marks.forEach((id, at) => {
        if (!fresh.has(id)) fresh.set(id, []);
        fresh.get(id)?.push({ series, value: sent.values[at], bucket: sent.buckets[at] });
      });
    }
    for (const [id, readings] of fresh) this.ofMark.set(id, readings);
    for (const [id, reason] of page.rejected) this.rejected.set(id, reason);
    this.cursor = page.cursor;
    this.more = page.more;
  }
}

/** Kept for the life of a tree, so that coming back to the tab asks only for what is new. */
const kept = new WeakMap<object, Readings>();

/** `readings` change in place, and `revision` tells when. */
export function useReadings() {
  const { source, tree, epoch, cursor, complete } = useExplorer();
  const readings = useMemo(() => {
    if (!kept.has(tree)) kept.set(tree, new Readings());
    return kept.get(tree) as Readings;
  }, [tree]);

  const [revision, redraw] = useReducer((count: number) => count + 1, 0);

  async function load(signal: AbortSignal) {
    do {
      readings.take(await source.get<MetricPage>("metrics", { after: readings.cursor }, { signal }));
      redraw();
    } while (readings.more);
  }

  const { error, reload } = useLoad("metrics", load, complete ? `${epoch} ${cursor}` : null);
  return { readings, revision, error, reload };
}

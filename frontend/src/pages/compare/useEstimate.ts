import { useMemo } from "react";
import { getJson } from "../../api/http";
import type { MetricPage, Trace } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { Readings } from "../../trace/readings";

/** The estimated cost of the calls that report none. It is slow for a large run, so the comparison does not wait. */
export function useEstimate(trace: Trace): number | null {
  const readings = useMemo(() => new Readings(), [trace.id]);

  async function load(signal: AbortSignal) {
    do {
      readings.take(
        await getJson<MetricPage>("/api/ui/metrics", { trace: trace.id, after: readings.cursor }, { signal }),
      );
    } while (readings.more);
    const costs = [...readings.estimates.values()];
    return costs.length ? costs.reduce((sum, cost) => sum + cost) : null;
  }

  return useLoad(trace.call_count ? trace.id : null, load, trace.last).data ?? null;
}

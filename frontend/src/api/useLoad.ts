import { useCallback, useEffect, useRef, useState } from "react";
import { useRecovery } from "./recovery";

export interface Loaded<T> {
  /** Undefined until the first answer for this identity. It stays while a newer one is on its way. */
  data: T | undefined;
  error: Error | undefined;
  reload(): void;
}

/** The least rest between two refreshes. A slow answer earns a longer one, so a live page never hogs the server. */
const REST_MS = 200;

/**
 * Load something, afresh when `identity` changes (null loads nothing), and again when `revision` does.
 * Between two loads it rests `rests` times as long as the last one took.
 * After an outage it recovers by itself.
 * Refreshes never overlap and never cancel each other, so a steady stream of revisions still shows progress.
 */
export function useLoad<T>(
  identity: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  revision?: unknown,
  rests = 2,
): Loaded<T> {
  const [state, setState] = useState<{ identity: string; data?: T; error?: Error }>();
  const latest = useRef({ load, revision, refresh: () => {} });
  latest.current.load = load;

  useEffect(() => {
    if (identity === null) return;
    const abort = new AbortController();
    let busy = false;
    let stale = false;
    const refresh = async () => {
      stale = true;
      if (busy) return;
      busy = true;
      while (stale && !abort.signal.aborted) {
        stale = false;
        const began = performance.now();
        let restMs = REST_MS;
        try {
          const data = await latest.current.load(abort.signal);
          if (!abort.signal.aborted) setState({ identity, data });
          restMs = Math.max(REST_MS, rests * (performance.now() - began));
        } catch (error) {
          if (abort.signal.aborted) return;
          setState((old) => ({ ...(old?.identity === identity && old), identity, error: error as Error }));
        }
        await new Promise((rested) => setTimeout(rested, restMs));
      }
      busy = false;
    };
    latest.current.refresh = refresh;
    refresh();
    return () => abort.abort();
  }, [identity]);

  useEffect(() => {
    latest.current.revision = revision;
  }, [identity]);

  useEffect(() => {
    if (Object.is(latest.current.revision, revision)) return;
    latest.current.revision = revision;
    latest.current.refresh();
  }, [revision]);

  const reload = useCallback(() => latest.current.refresh(), []);
  const current = state?.identity === identity ? state : undefined;
  useRecovery(current?.error, reload);
  return { data: current?.data, error: current?.error, reload };
}

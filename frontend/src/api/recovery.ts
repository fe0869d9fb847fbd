/** How whatever failed to load tries again by itself. */
import { useEffect, useRef } from "react";
import { isOutage } from "./http";

const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 4000;

/** How long to wait after so many failures in a row. */
export const retryDelay = (failures: number): number => Math.min(FIRST_RETRY_MS * 2 ** failures, SLOWEST_RETRY_MS);

const server = new EventTarget();

/** For a socket that has its first answer after a break. */
export const serverIsBack = (): void => void server.dispatchEvent(new Event("back"));

/**
 * While there is an `error`, call `retry` when a socket finds the server again. If the error is an outage, also call
 * it at growing intervals: a page may have no socket, and a socket outlives an outage of the database.
 */
export function useRecovery(error: unknown, retry: () => void): void {
  const latest = useRef({ retry, failures: 0 });
  latest.current.retry = retry;
  useEffect(() => {
    if (!error) {
      latest.current.failures = 0;
      return;
    }
    const again = () => latest.current.retry();
    const timer = isOutage(error) ? setTimeout(again, retryDelay(latest.current.failures++)) : undefined;
    server.addEventListener("back", again);
    return () => {
      clearTimeout(timer);
      server.removeEventListener("back", again);
    };
  }, [error]);
}

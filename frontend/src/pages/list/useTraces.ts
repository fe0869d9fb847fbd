import { useEffect, useRef, useState } from "react";
import { getJson, withQuery } from "../../api/http";
import { type Connection, watchSocket } from "../../api/socket";
import type { TracePage } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { type ListQuery, PAGE_SIZE } from "./query";

/** One page of the list, kept fresh. The last page stays in view while another is on its way. */
export function useTraces(query: ListQuery) {
  const [revision, setRevision] = useState(0);
  const [connection, setConnection] = useState<Connection>("connecting");
  // Heartbeats count too: a running trace turns incomplete through silence alone, and "5 s ago" ages.
  useEffect(
    () =>
      watchSocket("/ws/list", {
        ask: () => ({}),
        answer: () => setRevision((old) => old + 1),
        connection: setConnection,
      }),
    [],
  );
  const url = withQuery("/api/v1/traces", { ...query, limit: PAGE_SIZE });
  const load = async (signal: AbortSignal) => ({ ...(await getJson<TracePage>(url, {}, { signal })), query });
  const { data, error, reload } = useLoad(url, load, revision);
  const last = useRef(data);
  if (data || error) last.current = data;
  return { page: last.current, isCurrent: data !== undefined, error, reload, connection };
}

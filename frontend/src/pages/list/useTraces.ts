import { useRef } from "react";
import { getJson, withQuery } from "../../api/http";
import type { TracePage } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { useStoreChanges } from "../../api/useStoreChanges";
import { type ListQuery, PAGE_SIZE } from "./query";

/** One page of the list, kept fresh. The last page stays in view while another is on its way. */
export function useTraces(query: ListQuery) {
  const { revision, connection } = useStoreChanges();
  const url = withQuery("/api/v1/traces", { ...query, limit: PAGE_SIZE });
  const load = async (signal: AbortSignal) => ({ ...(await getJson<TracePage>(url, {}, { signal })), query });
  const { data, error, reload } = useLoad(url, load, revision);
  const last = useRef(data);
  if (data || error) last.current = data;
  return { page: last.current, isCurrent: data !== undefined, error, reload, connection };
}

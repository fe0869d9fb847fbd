import { createContext, useContext, useRef } from "react";
import { getJson, type Params, withQuery } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import type { Filters } from "./query";

/** Rises whenever the store may have changed. The page has one socket for all its answers. */
export const Revision = createContext(0);

/** A search of payloads is costly, so it waits for a pause in typing. */
const TYPING_MS = 250;

/** A route's answer, kept fresh. `data` is for these parameters, and `shown` stays while another is on its way. */
export function useAnswer<T>(path: string, params: Params | null) {
  const url = params && withQuery(path, params);
  async function load(signal: AbortSignal) {
    if (params?.text || params?.["node.text"] || params?.find) await new Promise((go) => setTimeout(go, TYPING_MS));
    return getJson<T>(path, params ?? {}, { signal });
  }
  const { data, error, reload } = useLoad(url, load, useContext(Revision));
  const last = useRef(data);
  if (data || error || !url) last.current = data;
  return { data, shown: last.current, error, reload };
}

/** The values that a filter has within a selection, the commonest first. Null asks for none. */
export const useValues = (of: string | null, filters: Filters, find = "") =>
  useAnswer<Schemas["FilterValues"]>("/api/ui/values", of ? { ...filters, of, find: find || null } : null);

/** The names of the selection's properties, or the paths in its nodes' payloads. */
export function useNames(of: "property" | "node.data" | null, filters: Filters, find = ""): string[] {
  return useValues(of, filters, find).shown?.results.map(({ value }) => value) ?? [];
}

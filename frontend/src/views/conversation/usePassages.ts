/** What the server says of a conversation: its order, and the passages of the rows on the screen. */
import { useCallback, useRef } from "react";
import type { Schemas } from "../../api/types";
import { type Loaded, useLoad } from "../../api/useLoad";
import type { Passage } from "../../parts/messages/types";
import { useExplorer } from "../../trace/context";
import { byId, useEntries } from "../../trace/useEntries";
import { extended, type ReadingOrder, type Row } from "./rows";

/** Kept fresh during a live run, for which the server sends only the rows near the end. */
export function useReadingOrder(): Loaded<ReadingOrder> {
  const { source, epoch, cursor } = useExplorer();
  const known = useRef<ReadingOrder>(undefined);
  const load = async (signal: AbortSignal) => {
    const before = known.current;
    const params = { known: before?.known, since: before ? cursor : null };
    known.current = extended(before, await source.get<ReadingOrder>("conversation/rows", params, { signal }));
    return known.current;
  };
  // While the first load pages through the nodes, the cursor moves up to a version that the order already has.
  const newest = useRef(0);
  if (known.current && cursor > known.current.version) newest.current = cursor;
  return useLoad("rows", load, `${epoch} ${newest.current}`);
}

export interface Passages {
  of(row: Row): Passage | undefined;
  /** A row's passage with none of its text cut. */
  whole(id: number): Promise<Passage | undefined>;
  error: Error | undefined;
  retry(): void;
}

const unsettled = (passage: Passage) => passage.may_change;

/** `shown` are in reading order, and those from `focus` on are asked for first. */
export function usePassages(shown: Row[], focus: number, version: number): Passages {
  const { source, tree, cursor } = useExplorer();
  const from = Math.max(0, focus - 2);
  const nearestFirst = [...shown.slice(from), ...shown.slice(0, from).reverse()];
  const nodesOf = (closing: boolean) =>
    nearestFirst.flatMap((row) => (row.type !== "marks" && (row.type === "closing") === closing ? [row.node] : []));
  const extra = { since: Math.max(cursor, version) };
  const own = useEntries<Passage>("conversation", nodesOf(false), { batch: 30, firstBatch: 10, unsettled, extra });
  const idOf = (node: number) => -tree.ids[node];
  const closings = useEntries<Passage>("conversation", nodesOf(true), { batch: 30, unsettled, extra, idOf });
  const whole = useCallback(
    async (id: number) =>
      byId(await source.get<Schemas["DrawnPassages"]>("conversation", { ids: id, whole: "true" })).get(id),
    [source],
  );
  return {
    of: (row) => (row.type === "closing" ? closings : own).of(row.node),
    whole,
    error: own.error ?? closings.error,
    retry() {
      own.retry();
      closings.retry();
    },
  };
}

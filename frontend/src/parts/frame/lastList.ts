/** The list of traces that the reader last saw, so that a trace's page can step through it. */
import { getJson } from "../../api/http";
import type { TracePage } from "../../api/types";
import { remembered } from "../../ui/store";

interface SeenList {
  /** The list's address, without its cursor. */
  href: string;
  /** Of the pages seen so far, in their order. They stay put while traces arrive or change. */
  ids: string[];
  /** The request for the page after them. */
  next: string | null;
}

export const lastList = remembered<SeenList>("last-list", { href: "/", ids: [], next: null });

function append(href: string, held: string[], { results, next }: TracePage): void {
  const ids = [...new Set([...held, ...results.map(({ id }) => id)])];
  const list = { href, ids, next: next && new URL(next).pathname + new URL(next).search };
  if (JSON.stringify(list) !== JSON.stringify(lastList.get())) lastList.set(list);
}

/** A later page adds to the pages before it. */
export function noteList(href: string, page: TracePage, isFirstPage: boolean): void {
  const seen = lastList.get();
  const before = isFirstPage || seen.href !== href ? [] : seen.ids;
  const at = before.indexOf(page.results[0]?.id);
  append(href, at < 0 ? before : before.slice(0, at), page);
}

export async function loadMoreOfList(signal?: AbortSignal): Promise<void> {
  const { href, ids, next } = lastList.get();
  if (next) append(href, ids, await getJson<TracePage>(next, {}, { signal }));
}

/** The trace after one that is on the list. */
export async function nextInList(id: string): Promise<string | undefined> {
  if (lastList.get().ids.at(-1) === id) await loadMoreOfList();
  const { ids } = lastList.get();
  return ids[ids.indexOf(id) + 1];
}

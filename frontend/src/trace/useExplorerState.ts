import { useMemo } from "react";
import type { DataSource } from "../api/source";
import type { Hits } from "../api/types";
import { useLoad } from "../api/useLoad";
import { applyFilters, type Filters, readFilters } from "../model/filters";
import { totalsOf } from "../model/totals";
import { NONE, type Tree } from "../model/tree";
import { earliest } from "../model/walk";
import { setParams, useAddress, useParam } from "../ui/router";
import { Store, useStore } from "../ui/store";
import type { Explorer, Search, SelectOptions } from "./context";
import type { Feed, FeedState } from "./feed";

const jumpCount = new Store(0);

function select(key: string | null, { second, replace, jump }: SelectOptions = {}): void {
  setParams(second ? { to: key } : { node: key, to: null }, { push: !replace });
  if (jump) jumpCount.set(jumpCount.get() + 1);
}

const setFilters = (changes: Partial<Filters>): void => setParams(changes, { push: true });

/** A value that follows from the tree, which changes in place. */
export function useFromTree<T>(tree: Tree, derive: () => T, inputs: unknown[] = []): T {
  return useMemo(derive, [tree, tree.version, ...inputs]);
}

function useSearch(source: DataSource, { tree, complete, epoch, cursor }: FeedState): Search {
  const query = useParam("q")[0] ?? "";
  const { data, error } = useLoad(
    query || null,
    (signal) => source.get<Hits>("search", { q: query }, { signal }),
    complete ? `${epoch} ${cursor}` : null,
  );
  return useFromTree(tree, () => {
    if (!data) return { query, hits: null, error };
    const hits = new Uint8Array(tree.count);
    for (const id of data.ids) {
      const node = tree.indexOfId(id);
      if (node !== NONE) hits[node] = 1;
    }
    return { query, hits, error };
  }, [query, data, error]);
}

/** Joins what the feed has loaded with what the URL asks for. Null until the first page is here. */
export function useExplorerState({ source, replaceTrace }: Feed, feed: FeedState): Explorer | null {
  const { tree } = feed;
  const [selectedKey] = useParam("node");
  const [secondKey] = useParam("to");
  const jumps = useStore(jumpCount);
  const filtersJson = useAddress((url) => JSON.stringify(readFilters(url.searchParams)));
  const filters: Filters = useMemo(() => JSON.parse(filtersJson), [filtersJson]);
  const passes = useFromTree(tree, () => applyFilters(tree, filters), [filters]);
  const search = useSearch(source, feed);
  const totals = useMemo(() => totalsOf(feed.overview?.traces ?? [], feed.overview?.status ?? "ok"), [feed.overview]);

  return useFromTree(tree, () => {
    const { overview, cursor, epoch, complete, connection } = feed;
    if (!overview) return null;
    const began = tree.offsetOf(totals.start);
    const zero = Number.isNaN(began) ? earliest(tree) : began;
    const selected = tree.indexOfKey(selectedKey);
    const second = selected === NONE ? NONE : tree.indexOfKey(secondKey);
    const loaded = { source, tree, version: tree.version, overview, totals, zero, cursor, epoch, complete, connection };
    return {
      ...loaded,
      selectedKey,
      selected,
      second,
      jumps,
      select,
      filters,
      setFilters,
      passes,
      search,
      replaceTrace,
    };
  }, [source, feed, selectedKey, secondKey, jumps, filters, search]);
}

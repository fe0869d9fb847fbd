/** Where the list scrolls to when nodes arrive: after the newest, or nowhere at all as the reader sees it. */
import { useLayoutEffect, useRef, useState } from "react";
import { nearestRow, runRow } from "../../model/rows";
import { useExplorer } from "../../trace/context";
import { getParam } from "../../ui/router";
import type { VirtualRows } from "../../ui/useVirtualRows";
import { ROW_PX, type Scene } from "./scene";
import type { Viewport } from "./useViewport";

export interface Follow {
  following: boolean;
  /** The nodes that have arrived since following last moved the list. */
  unseen: number;
  pause(): void;
  resume(): void;
  /** Where the pointer is over the rows, from the top of the list; null when it is elsewhere. It holds the list still. */
  pointAt(yPx: number | null): void;
}

interface Anchor {
  key: string;
  isRun: boolean;
  yPx: number;
}

export function useFollow(scene: Scene, view: VirtualRows, viewport: Viewport): Follow {
  const { tree, rows, spans } = scene;
  const { selected, selectedKey, complete, totals, passes } = useExplorer();
  const [following, setFollowing] = useState(selectedKey === null && getParam("range") === null);
  const [held, setHeld] = useState(false);
  const pointerPx = useRef<number | null>(null);
  /** How many nodes there were when the reader last saw the newest. Null until the first load is over. */
  const seen = useRef<number | null>(null);
  const cursorRow = nearestRow(tree, rows, selected);
  const before = useRef({ rows, view, cursorRow, keys: tree.keys });

  const [lastSelected, setLastSelected] = useState(selectedKey);
  if (lastSelected !== selectedKey) {
    setLastSelected(selectedKey);
    if (selectedKey !== null) setFollowing(false);
  }

  function showNewest() {
    seen.current = tree.count;
    for (let at = tree.count - 1; at >= 0; at--) {
      const node = tree.byTime[at];
      if (passes && !passes[node]) continue;
      const row = nearestRow(tree, rows, node);
      if (row < 0) continue;
      viewport.reveal([spans.from[node], spans.from[node]], 0.5);
      if (row < view.first || (row + 1) * ROW_PX > view.topPx + view.viewportPx) {
        view.scrollTo((row + 2) * ROW_PX - view.viewportPx);
      }
      return;
    }
  }

  /** The row to keep still: the one under the pointer, else the selected one if it is in view, else the top one. */
  function findAnchor(): Anchor | null {
    const old = before.current;
    const { first, last, topPx } = old.view;
    const pointed = pointerPx.current === null ? -1 : Math.floor((topPx + pointerPx.current) / ROW_PX);
    const row = [pointed, old.cursorRow, topPx > 0 ? first : -1].find((at) => at >= first && at < last);
    if (row === undefined) return null;
    return { key: old.keys[old.rows.node[row]], isRun: old.rows.runs.has(row), yPx: row * ROW_PX - topPx };
  }

  function keepStill() {
    const anchor = findAnchor();
    if (!anchor) return;
    const node = tree.indexOfKey(anchor.key);
    const row = anchor.isRun && runRow(rows, node) >= 0 ? runRow(rows, node) : nearestRow(tree, rows, node);
    const topPx = row * ROW_PX - anchor.yPx;
    // Setting the same place again would cut short the reader's own smooth scroll.
    if (row >= 0 && topPx !== before.current.view.topPx) view.scrollTo(topPx);
  }

  useLayoutEffect(() => {
    if (complete && seen.current === null && view.viewportPx > 0) {
      seen.current = tree.count;
      if (following && totals.status === "running") showNewest();
      else keepStill();
    } else if (following && !held && seen.current !== null && seen.current !== tree.count) showNewest();
    else if (before.current.rows !== rows) keepStill();
    before.current = { rows, view, cursorRow, keys: tree.keys };
  });

  return {
    following,
    unseen: seen.current === null || (following && !held) ? 0 : Math.max(0, tree.count - seen.current),
    pause: () => setFollowing(false),
    resume() {
      setFollowing(true);
      setHeld(false);
      showNewest();
    },
    pointAt(yPx) {
      pointerPx.current = yPx;
      setHeld(yPx !== null);
    },
  };
}

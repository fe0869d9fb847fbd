/**
 * A list of any length whose rows have any height. Only a window of rows is drawn, between two spacers of a guessed
 * height. Whenever heights change, the scroll position is corrected so that the row being read stays where it is.
 */
import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

const WINDOW_ROWS = 120;
const GUESSED_ROW_PX = 72;
const TALLEST_PX = 8_000_000;
const EDGE_PX = 400;

export interface RowWindow {
  /** Draw the rows [first, last) as the children of `list`. */
  first: number;
  last: number;
  /** The first row in view, or the one that is being brought there. */
  focus: number;
  abovePx: number;
  belowPx: number;
  /** Whether the end is kept in view as rows arrive. */
  following: boolean;
  follow(): void;
  reveal(row: number): void;
  /** Bring a row to the top. */
  goTo(row: number): void;
}

interface Anchor {
  element: HTMLElement;
  topPx: number;
  /** Where in the view it is wanted. Near the end of the list it can get there only as the last rows fill out. */
  viewPx?: number;
}

export function useWindow(
  scroller: RefObject<HTMLElement | null>,
  list: RefObject<HTMLElement | null>,
  count: number,
  live: boolean,
  start: number | "end",
): RowWindow {
  const [wanted, setWanted] = useState(() => {
    const focus = start === "end" ? 0 : Math.max(0, start);
    return { first: Math.max(0, focus - WINDOW_ROWS / 3), focus, following: start === "end" };
  });
  const rowPx = Math.min(GUESSED_ROW_PX, TALLEST_PX / Math.max(count, 1));
  const lastFirst = Math.max(0, count - WINDOW_ROWS);
  const first = wanted.following ? lastFirst : Math.min(wanted.first, lastFirst);
  const last = Math.min(count, first + WINDOW_ROWS);
  const anchor = useRef<Anchor | null>(null);
  const target = useRef<{ row: number; always: boolean } | null>(null);
  /** The scroll position that has been dealt with. Any other is the reader's, whose event is still to come. */
  const knownPx = useRef(0);
  const knownHeightPx = useRef(0);
  /** Whether the reader has left the list alone, or is at its end. It then follows as soon as it turns `live`. */
  const awaitsRows = useRef(start === "end" || start < 0);
  useLayoutEffect(() => {
    if (live && awaitsRows.current) setWanted((old) => ({ ...old, following: true }));
  }, [live]);

  function moveTo(row: number, always: boolean) {
    awaitsRows.current = false;
    target.current = { row, always };
    const near = row >= first && row < last;
    setWanted({ first: near ? first : Math.max(0, row - WINDOW_ROWS / 3), focus: row, following: false });
  }

  function hold(element: HTMLElement | undefined, viewPx?: number) {
    anchor.current = element ? { element, topPx: element.offsetTop, viewPx } : null;
  }

  function settle() {
    const view = scroller.current;
    if (!view || !list.current) return;
    let px = view.scrollTop;
    const sought = target.current && (list.current.children[target.current.row - first] as HTMLElement | undefined);
    // When the list gets shorter, the browser itself pulls the position back to the end.
    const pulledBack = px < knownPx.current && px + view.clientHeight >= view.scrollHeight - 2;
    const scrolled = px !== knownPx.current && !pulledBack;
    const leftBehind = scrolled && Math.abs(px - knownPx.current) > 2 * view.clientHeight;
    const held = anchor.current?.element.isConnected && !leftBehind ? anchor.current : null;
    if (held && scrolled) held.viewPx = undefined;
    if (held) px = held.element.offsetTop - (held.viewPx ?? held.topPx - px);
    hold(held?.element, held?.viewPx);
    if (sought) {
      const bottomPx = sought.offsetTop + Math.min(sought.offsetHeight, view.clientHeight / 2);
      const hidden = sought.offsetTop < px || bottomPx > px + view.clientHeight;
      const wantedPx = held?.element === sought ? held.viewPx : undefined;
      const viewPx = target.current?.always ? 0 : hidden ? view.clientHeight / 4 : wantedPx;
      if (viewPx !== undefined) px = sought.offsetTop - viewPx;
      target.current = null;
      hold(sought, viewPx);
    } else if (scrolled ? view.scrollTop + view.clientHeight >= knownHeightPx.current - 2 : wanted.following) {
      px = view.scrollHeight;
    }
    knownHeightPx.current = view.scrollHeight;
    if (Math.abs(px - view.scrollTop) >= 1) view.scrollTop = px;
    if (sought || !scrolled) knownPx.current = view.scrollTop;
  }

  function onScroll() {
    const [view, drawn] = [scroller.current, list.current];
    if (!view || !drawn || view.scrollTop === knownPx.current) return;
    knownPx.current = view.scrollTop;
    const [topPx, bottomPx] = [view.scrollTop, view.scrollTop + view.clientHeight];
    const [fromPx, toPx] = [drawn.offsetTop, drawn.offsetTop + drawn.offsetHeight];
    const atEnd = bottomPx >= view.scrollHeight - 2;
    awaitsRows.current = atEnd;
    if (atEnd && (live || last < count)) return setWanted({ first: lastFirst, focus: count - 1, following: true });
    if (bottomPx < fromPx) return moveTo(Math.floor(topPx / rowPx), true);
    if (topPx > toPx) return moveTo(Math.min(count - 1, last + Math.floor((topPx - toPx) / rowPx)), true);
    const rows = [...drawn.children] as HTMLElement[];
    const at = Math.max(
      0,
      rows.findIndex((row) => row.offsetTop + row.offsetHeight > topPx),
    );
    hold(rows[at]);
    const nearEdge = (first > 0 && topPx < fromPx + EDGE_PX) || (last < count && bottomPx > toPx - EDGE_PX);
    const next = { first: nearEdge ? Math.max(0, first + at - WINDOW_ROWS / 3) : first, focus: first + at };
    if (next.first !== first || next.focus !== wanted.focus || wanted.following)
      setWanted({ ...next, following: false });
  }

  /** What the reader unfolds must grow downwards, which it would not while the end is held in view. */
  function onClick({ target: clicked }: Event) {
    awaitsRows.current = false;
    hold((clicked as HTMLElement).closest<HTMLElement>("[data-node]") ?? undefined);
    if (wanted.following) setWanted({ first, focus: last - 1, following: false });
  }

  const latest = useRef({ settle, onScroll, onClick });
  latest.current = { settle, onScroll, onClick };
  useLayoutEffect(settle);

  useEffect(() => {
    const [view, drawn] = [scroller.current, list.current];
    if (!view || !drawn) return;
    const resized = new ResizeObserver(() => latest.current.settle());
    const listening = new AbortController();
    resized.observe(drawn);
    view.addEventListener("scroll", () => flushSync(latest.current.onScroll), { signal: listening.signal });
    drawn.addEventListener("click", (event) => latest.current.onClick(event), { signal: listening.signal });
    return () => {
      resized.disconnect();
      listening.abort();
    };
  }, [scroller, list]);

  return {
    first,
    last,
    focus: wanted.following ? Math.max(first, last - 12) : Math.max(first, Math.min(wanted.focus, last - 1)),
    abovePx: first * rowPx,
    belowPx: (count - last) * rowPx,
    following: wanted.following,
    follow: () => setWanted({ ...wanted, following: true }),
    reveal: (row) => moveTo(row, false),
    goTo: (row) => moveTo(row, true),
  };
}

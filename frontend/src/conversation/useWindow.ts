/**
 * A list of any length whose rows have any height. Only a window of rows is drawn, between two spacers of a guessed
 * height. Whenever heights change, the scroll position is corrected so that the row being read stays where it is.
 */
import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from "react";

const WINDOW_ROWS = 120;
const GUESSED_ROW_PX = 72;
const TALLEST_PX = 8_000_000;
const EDGE_PX = 400;
const MARGIN_PX = 48;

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
}

export function useWindow(
  scroller: RefObject<HTMLElement | null>,
  list: RefObject<HTMLElement | null>,
  count: number,
  live: boolean,
  startAtEnd: boolean,
): RowWindow {
  const [wanted, setWanted] = useState({ first: 0, focus: 0, following: startAtEnd });
  const rowPx = Math.min(GUESSED_ROW_PX, TALLEST_PX / Math.max(count, 1));
  const lastFirst = Math.max(0, count - WINDOW_ROWS);
  const first = wanted.following ? lastFirst : Math.min(wanted.first, lastFirst);
  const last = Math.min(count, first + WINDOW_ROWS);
  const anchor = useRef<{ element: HTMLElement; topPx: number } | null>(null);
  const target = useRef<{ row: number; always: boolean } | null>(null);
  const ownScrollPx = useRef(-1);

  function moveTo(row: number, always: boolean) {
    target.current = { row, always };
    const near = row >= first && row < last;
    setWanted({ first: near ? first : Math.max(0, row - WINDOW_ROWS / 3), focus: row, following: false });
  }

  function hold(element: HTMLElement | undefined) {
    anchor.current = element ? { element, topPx: element.offsetTop } : null;
  }

  function settle() {
    const view = scroller.current;
    if (!view || !list.current) return;
    let px = view.scrollTop;
    const held = anchor.current;
    if (held?.element.isConnected) px += held.element.offsetTop - held.topPx;
    hold(held?.element.isConnected ? held.element : undefined);
    const sought = target.current && (list.current.children[target.current.row - first] as HTMLElement | undefined);
    if (sought) {
      const hidden = sought.offsetTop < px || sought.offsetTop > px + view.clientHeight - MARGIN_PX;
      if (target.current?.always) px = sought.offsetTop;
      else if (hidden) px = sought.offsetTop - view.clientHeight / 4;
      target.current = null;
      hold(sought);
    } else if (wanted.following) {
      px = view.scrollHeight;
    }
    if (Math.abs(px - view.scrollTop) < 1) return;
    view.scrollTop = px;
    ownScrollPx.current = view.scrollTop;
  }

  function onScroll() {
    const [view, drawn] = [scroller.current, list.current];
    if (!view || !drawn || view.scrollTop === ownScrollPx.current) return;
    ownScrollPx.current = -1;
    const [topPx, bottomPx] = [view.scrollTop, view.scrollTop + view.clientHeight];
    const [fromPx, toPx] = [drawn.offsetTop, drawn.offsetTop + drawn.offsetHeight];
    const atEnd = bottomPx >= view.scrollHeight - 2;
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
    view.addEventListener("scroll", () => latest.current.onScroll(), { signal: listening.signal });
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
  };
}

import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

/** Browsers cap an element's height (Firefox at 17 million pixels), and lose precision well before that. */
const TALLEST_PX = 8_000_000;

export interface VirtualRows {
  /** The rows in view are [first, last). Row `n` belongs at `n * rowPx - topPx` from the top of the viewport. */
  first: number;
  last: number;
  topPx: number;
  viewportPx: number;
  /** The height to give the scroller's content. Draw the rows in a `position: sticky; top: 0` child of that. */
  contentPx: number;
  scrollTo(topPx: number): void;
  /** Bring a row into view: by the least movement if it is near, else to the middle. */
  reveal(row: number): void;
}

/**
 * Rows of one height in a scrolling element, in any number. Past the browser's cap, the scroll bar is scaled.
 * `onScrolled` hears of the reader's own scrolling, and of no other.
 */
export function useVirtualRows(
  scroller: RefObject<HTMLElement | null>,
  count: number,
  rowPx: number,
  onScrolled?: () => void,
): VirtualRows {
  const [wantedPx, setWantedPx] = useState(0);
  const [viewportPx, setViewportPx] = useState(0);
  const contentPx = Math.min(count * rowPx, TALLEST_PX);
  const mostPx = Math.max(0, count * rowPx - viewportPx);
  const topPx = Math.min(wantedPx, mostPx);
  const scale = count * rowPx > TALLEST_PX ? mostPx / (contentPx - viewportPx) : 1;
  const latest = useRef({ topPx, mostPx, scale, onScrolled, barPx: 0 });
  Object.assign(latest.current, { topPx, mostPx, scale, onScrolled });

  const scrollTo = useCallback(
    (px: number) => {
      const state = latest.current;
      state.topPx = Math.round(Math.max(0, Math.min(px, state.mostPx)));
      setWantedPx(state.topPx);
      if (!scroller.current) return;
      scroller.current.scrollTop = state.topPx / state.scale;
      state.barPx = scroller.current.scrollTop;
    },
    [scroller],
  );

  useLayoutEffect(() => scrollTo(latest.current.topPx), [scale, scrollTo]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const state = latest.current;
    const onScroll = () => {
      if (element.scrollTop === state.barPx) return;
      state.barPx = element.scrollTop;
      const atEnd = state.barPx >= element.scrollHeight - element.clientHeight - 1;
      // The browser itself pulls the bar back when rows go away.
      if (!atEnd || state.topPx < state.mostPx) state.onScrolled?.();
      flushSync(() => setWantedPx(atEnd ? state.mostPx : Math.round(state.barPx * state.scale)));
    };
    // On a scaled bar the wheel would skip rows, so it moves them itself.
    const onWheel = (event: WheelEvent) => {
      if (state.scale === 1 || event.defaultPrevented || event.ctrlKey) return;
      event.preventDefault();
      state.onScrolled?.();
      scrollTo(state.topPx + event.deltaY * (event.deltaMode ? rowPx : 1));
    };
    const resized = new ResizeObserver(() => setViewportPx(element.clientHeight));
    resized.observe(element);
    setViewportPx(element.clientHeight);
    element.addEventListener("scroll", onScroll);
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => {
      resized.disconnect();
      element.removeEventListener("scroll", onScroll);
      element.removeEventListener("wheel", onWheel);
    };
  }, [scroller, rowPx, scrollTo]);

  const reveal = useCallback(
    (row: number) => {
      const heightPx = scroller.current?.clientHeight ?? 0;
      const abovePx = latest.current.topPx - row * rowPx;
      const belowPx = rowPx - heightPx - abovePx;
      if (Math.max(abovePx, belowPx) > 2 * rowPx) scrollTo((row + 0.5) * rowPx - heightPx / 2);
      else if (abovePx > 0) scrollTo(row * rowPx);
      else if (belowPx > 0) scrollTo((row + 1) * rowPx - heightPx);
    },
    [scroller, rowPx, scrollTo],
  );

  const first = Math.floor(topPx / rowPx);
  const last = Math.min(count, Math.ceil((topPx + viewportPx) / rowPx));
  return { first, last, topPx, viewportPx, contentPx, scrollTo, reveal };
}

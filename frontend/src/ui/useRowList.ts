import { type KeyboardEvent, type RefObject, useEffect, useLayoutEffect, useRef } from "react";
import { useVirtualRows, type VirtualRows } from "./useVirtualRows";

export interface RowList extends VirtualRows {
  /** The rows to draw. */
  shown: number[];
  onKeyDown(event: KeyboardEvent): void;
}

interface Options {
  count: number;
  rowPx: number;
  chosen: number;
  /** Tells a new choice. */
  chosenKey: string | null;
  /** Keep the end in view as rows arrive, until the reader chooses a row or scrolls away from it. */
  follows?: boolean;
}

/** Virtual rows of which one is chosen, by the arrow keys among other ways. */
export function useRowList(
  scroller: RefObject<HTMLElement | null>,
  { count, rowPx, chosen, chosenKey, follows = false }: Options,
  choose: (row: number) => void,
): RowList {
  const holdsEnd = useRef(chosen < 0);
  const view = useVirtualRows(scroller, count, rowPx, () => {
    const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = scroller.current ?? {};
    holdsEnd.current = scrollTop + clientHeight >= scrollHeight - 2;
  });
  useLayoutEffect(() => {
    if (follows && holdsEnd.current && view.viewportPx > 0) view.scrollTo(count * rowPx);
  }, [follows, count, view.viewportPx]);

  // Only a new choice moves the list: rows that arrive above the chosen one must not pull the reader back to it.
  const ready = chosen >= 0 && view.viewportPx > 0;
  useEffect(() => {
    if (!ready) return;
    holdsEnd.current = false;
    view.reveal(chosen);
  }, [chosenKey, ready]);

  function onKeyDown(event: KeyboardEvent) {
    const page = Math.max(1, view.last - view.first - 2);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -count,
      End: count,
    };
    if (!Object.hasOwn(steps, event.key) || count === 0) return;
    event.preventDefault();
    choose(Math.max(0, Math.min(count - 1, chosen + steps[event.key])));
  }

  return {
    ...view,
    shown: Array.from({ length: Math.max(0, view.last - view.first) }, (_, at) => view.first + at),
    onKeyDown,
  };
}

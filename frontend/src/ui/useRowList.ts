import { type KeyboardEvent, type RefObject, useEffect } from "react";
import { useVirtualRows, type VirtualRows } from "./useVirtualRows";

interface RowList extends VirtualRows {
  /** The rows to draw. */
  shown: number[];
  onKeyDown(event: KeyboardEvent): void;
}

/** Virtual rows of which one is chosen, by the arrow keys among other ways. `chosenKey` tells a new choice. */
export function useRowList(
  scroller: RefObject<HTMLElement | null>,
  { count, rowPx, chosen, chosenKey }: { count: number; rowPx: number; chosen: number; chosenKey: string | null },
  choose: (row: number) => void,
): RowList {
  const view = useVirtualRows(scroller, count, rowPx);
  // Only a new choice moves the list: rows that arrive above the chosen one must not pull the reader back to it.
  const ready = chosen >= 0 && view.viewportPx > 0;
  useEffect(() => {
    if (ready) view.reveal(chosen);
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

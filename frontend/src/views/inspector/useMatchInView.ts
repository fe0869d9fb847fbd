import { type RefObject, useEffect } from "react";
import { useExplorer } from "../../trace/context";

/** Scrolls to the first match of the search within `content`, once it is drawn, for each selection and each jump. */
export function useMatchInView(content: RefObject<HTMLElement | null>): void {
  const { search, selectedKey, jumps } = useExplorer();
  useEffect(() => {
    const holder = content.current;
    if (!holder || !search.query) return;
    const over = new AbortController();
    // Parts of the content come by requests of their own, and push the match along, until the reader takes over.
    const show = () => holder.querySelector("[role=tabpanel] mark, .notice mark")?.scrollIntoView({ block: "nearest" });
    const observer = new MutationObserver(show);
    const stop = () => {
      observer.disconnect();
      over.abort();
    };
    observer.observe(holder, { childList: true, subtree: true });
    for (const type of ["wheel", "pointerdown", "keydown"])
      holder.addEventListener(type, stop, { signal: over.signal });
    show();
    return stop;
  }, [search.query, selectedKey, jumps]);
}

import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { formatCount } from "../../model/format";
import { NONE, type NodeIndex } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { stepOrder, useStep } from "../../trace/useNodeCommands";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { setParams } from "../../ui/router";

const TYPING_PAUSE_MS = 200;

export function SearchBox() {
  const { tree, search, selected, passes, complete } = useExplorer();
  const { query, hits, error } = search;
  const input = useRef<HTMLInputElement>(null);
  /** What has been typed and is not yet in the URL. */
  const [typed, setTyped] = useState<string | null>(null);
  /** A step that was asked for before the hits were here. */
  const [waiting, setWaiting] = useState<1 | -1 | null>(null);
  const stepTo = useStep();

  function commit(text: string) {
    setParams({ q: text });
    setTyped(null);
  }

  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(commit, TYPING_PAUSE_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);

  const order = stepOrder(tree);
  const found = useFromTree(tree, () => {
    const all = hits ? order.filter((node) => hits[node]) : new Int32Array(0);
    const shown = passes ? all.filter((node) => passes[node]) : all;
    return { shown, filteredOut: all.length - shown.length };
  }, [hits, passes, order]);
  const isHit = (node: NodeIndex) => hits?.[node];
  const next = () => stepTo(1, isHit);
  const previous = () => stepTo(-1, isHit);

  const none = found.shown.length === 0;
  // A match may be among the nodes that are still loading.
  const searching = query !== "" && !error && (!hits || (none && !complete));

  useEffect(() => {
    if (waiting === null || searching) return;
    setWaiting(null);
    stepTo(waiting, isHit);
  });

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") {
      commit(typed ?? query);
      setWaiting(event.shiftKey ? -1 : 1);
    } else if (event.key === "Escape") {
      event.preventDefault();
      input.current?.blur();
    }
  }

  useCommands([
    { group: "Find", title: "Search names and payloads", keys: ["/"], run: () => input.current?.select() },
    { group: "Find", title: "Next match", keys: ["n"], disabled: none, run: next },
    { group: "Find", title: "Previous match", keys: ["N"], disabled: none, run: previous },
  ]);

  function summary(): string {
    if (!query) return "";
    if (searching) return "Searching…";
    if (!hits) return "Search failed";
    const at = selected === NONE ? -1 : found.shown.indexOf(selected);
    const count = found.shown.length;
    const text =
      at >= 0
        ? `${formatCount(at + 1)} of ${formatCount(count)}`
        : `${none ? "No" : formatCount(count)} ${count === 1 ? "match" : "matches"}`;
    if (!complete) return `${text} so far`;
    return found.filteredOut ? `${text}, ${formatCount(found.filteredOut)} filtered` : text;
  }

  const tool = { variant: "quiet", small: true } as const;
  return (
    <search className="search input">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search names and payloads"
        placeholder="Search names and payloads"
        spellCheck={false}
        value={typed ?? query}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <span role="status" className="number" title={error?.message}>
        {summary()}
      </span>
      {query ? (
        <>
          <Button {...tool} icon={ChevronUp} label="Previous match" disabled={none} onClick={previous} />
          <Button {...tool} icon={ChevronDown} label="Next match" disabled={none} onClick={next} />
          <Button {...tool} icon={X} label="Clear" onClick={() => commit("")} />
        </>
      ) : (
        <kbd aria-hidden>/</kbd>
      )}
    </search>
  );
}

import "./ConversationView.css";
import { ArrowDown, ListCollapse, MessagesSquare, Type } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { messageOf } from "../../api/http";
import { plural } from "../../model/format";
import { NONE } from "../../model/tree";
import { Reading } from "../../parts/messages/Pieces";
import type { Entry } from "../../parts/messages/types";
import { useExplorer } from "../../trace/context";
import { useEntries } from "../../trace/useEntries";
import { useFromTree } from "../../trace/useExplorerState";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { setParams, useAddress, useParam } from "../../ui/router";
import { Empty, Notice } from "../../ui/States";
import { EntryRow } from "./EntryRow";
import { conversationRows, foldsOver, type Row, rowOf, standsForNode } from "./rows";
import { useWindow } from "./useWindow";

const MOST_OPEN = 40;

/** A call's tools and results come with later nodes. */
const unsettled = (entry: Entry) => entry.tools.some((tool) => tool.scope === null && tool.result === null);

function useOpen(): [ReadonlySet<string>, (keys: string[], open: boolean) => void] {
  const joined = useAddress((url) => url.searchParams.getAll("open").join(" "));
  return useMemo(() => {
    const open = joined.match(/\S+/g) ?? [];
    const set = (keys: string[], opening: boolean) => {
      const others = open.filter((key) => !keys.includes(key));
      setParams({ open: opening ? [...others.slice(-MOST_OPEN), ...keys] : others });
    };
    return [new Set(open), set];
  }, [joined]);
}

function countOf(rows: Row[], type: Row["type"]): number {
  return rows.reduce((count, row) => count + Number(row.type === type), 0);
}

export function ConversationView() {
  const { tree, zero, overview, passes, selected, selectedKey, select, search, complete, filters } = useExplorer();
  const [text, setText] = useParam("text");
  const [tools, setTools] = useParam("tools");
  const [open, setOpen] = useOpen();
  const options = { open, passes, quiet: overview.quiet_names };
  const rows = useFromTree(tree, () => conversationRows(tree, options), [open, passes]);
  const counts = useMemo(() => ({ calls: countOf(rows, "call"), tools: countOf(rows, "tool") }), [rows]);
  const selectedRow = useMemo(() => rowOf(tree, rows, selected), [tree, rows, selected]);

  const scroller = useRef<HTMLElement>(null);
  const list = useRef<HTMLOListElement>(null);
  const live = overview.traces.some((trace) => trace.status === "running");
  const view = useWindow(scroller, list, rows.length, live, live && selectedKey === null ? "end" : selectedRow);
  const shown = rows.slice(view.first, view.last);
  const from = Math.max(0, view.focus - view.first - 2);
  const nearestFirst = [...shown.slice(from), ...shown.slice(0, from).reverse()];
  const wanted = [...new Set(nearestFirst.filter((row) => row.type !== "marks").map((row) => row.node))];
  const entries = useEntries<Entry>("conversation", wanted, { batch: 30, firstBatch: 10, unsettled });

  // The selection is brought into view once, so that the reader can scroll away from it or fold it up.
  const revealed = useRef<string | null>(null);
  useEffect(() => {
    const state = selected === NONE ? null : JSON.stringify([selectedKey, complete || selectedRow, filters]);
    if (revealed.current === state) return;
    const folds = state && rows[selectedRow]?.node !== selected ? foldsOver(tree, options, selected) : [];
    if (folds.length) return setOpen(folds, true);
    revealed.current = state;
    if (selectedRow >= 0) view.reveal(selectedRow);
  });

  function step(direction: 1 | -1) {
    let at = selectedRow < 0 ? view.focus : selectedRow + direction;
    while (rows[at] && !standsForNode(rows[at])) at += direction;
    if (rows[at]) select(tree.keys[rows[at].node], { replace: true });
  }

  const [plain, brief] = [text === "plain", tools === "brief"];
  const togglePlain = () => setText(plain ? null : "plain");
  const toggleBrief = () => setTools(brief ? null : "brief");
  const group = "Conversation";
  useCommands([
    { group, title: "Next step", keys: ["j"], run: () => step(1) },
    { group, title: "Previous step", keys: ["k"], run: () => step(-1) },
    { group, title: "Switch between Markdown and plain text", keys: ["p"], run: togglePlain },
    { group, title: "Show or hide tools’ arguments and results", keys: ["t"], run: toggleBrief },
  ]);

  const reading = useMemo(() => ({ plain, brief, query: search.query }), [plain, brief, search.query]);
  const onToggle = useMemo(() => (key: string, opening: boolean) => setOpen([key], opening), [setOpen]);
  return (
    <>
      <div className="toolbar conversation-bar">
        {" "}
        <span className="muted truncate">
          {plural(counts.calls, "model call")}, {plural(counts.tools, "tool call")} shown
        </span>
        <span className="spacer" />
        {live && !view.following && (
          <Button small variant="primary" icon={ArrowDown} onClick={view.follow}>
            Follow the run
          </Button>
        )}
        <Button small variant="quiet" icon={ListCollapse} aria-pressed={brief} onClick={toggleBrief}>
          Fold tools
        </Button>
        <Button small variant="quiet" icon={Type} aria-pressed={plain} onClick={togglePlain}>
          Plain text
        </Button>
      </div>
      {entries.error && (
        <div role="alert">
          <Notice tone="error">
            Some of the conversation could not be loaded. {messageOf(entries.error)}{" "}
            <Button small onClick={entries.retry}>
              Try again
            </Button>
          </Notice>
        </div>
      )}
      <section ref={scroller} className="conversation" aria-label="Transcript" tabIndex={0}>
        <div style={{ height: view.abovePx }} />
        <Reading value={reading}>
          <ol ref={list} className="entries">
            {shown.map((row, at) => (
              <EntryRow
                key={`${standsForNode(row) || row.type} ${tree.keys[row.node]}`}
                {...row}
                {...{ tree, zero, select, onToggle }}
                entry={entries.of(row.node)}
                changed={tree.changed[row.node]}
                selected={view.first + at === selectedRow && row.node === selected}
                hit={search.hits?.[row.node] === 1}
              />
            ))}
          </ol>
        </Reading>
        <div style={{ height: view.belowPx }} />
        {rows.length === 0 && (
          <Empty
            icon={MessagesSquare}
            title={passes ? "Nothing here passes the filters" : "Nothing has happened yet"}
          />
        )}
      </section>
    </>
  );
}

import "./ConversationView.css";
import { ArrowDown, Bug, ListCollapse, MessagesSquare, TableOfContents, Type } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { messageOf } from "../../api/http";
import { plural } from "../../model/format";
import { NONE } from "../../model/tree";
import { ReadingOptions } from "../../parts/messages/Excerpt";
import { useExplorer, useSession } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { useHasGrown } from "../../trace/useHasGrown";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { setParams, useAddress, useParam } from "../../ui/router";
import { Empty, Notice } from "../../ui/States";
import { EntryRow } from "./EntryRow";
import { conversationRows, foldsOver, type ReadingOrder, type Row, rowOf, standsForNode } from "./rows";
import { Turns, turnAt, useTurns } from "./Turns";
import { type Beginning, useBeginning, usePassages, useReadingOrder } from "./usePassages";
import { useWindow } from "./useWindow";

const MOST_OPEN = 40;
/** A conversation has an outline if it has many turns, or many rows and more than one turn. */
const MANY_TURNS = 5;
const MANY_ROWS = 30;

function useSwitch(name: string, on: string): [boolean, () => void] {
  const [value, set] = useParam(name);
  return [value === on, () => set(value === on ? null : on)];
}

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

function Failure({ error, retry }: { error: Error; retry(): void }) {
  return (
    <div role="alert">
      <Notice tone="error">
        Some of the conversation could not be loaded. {messageOf(error)}{" "}
        <Button small onClick={retry}>
          Try again
        </Button>
      </Notice>
    </div>
  );
}

export function ConversationView() {
  const beginning = useBeginning();
  const { data, error, reload } = useReadingOrder(beginning !== undefined);
  const order = data ?? beginning?.rows;
  return (
    <>
      {error && <Failure error={error} retry={reload} />}
      {order && <Transcript order={order} beginning={beginning ?? null} />}
    </>
  );
}

function Transcript({ order, beginning }: { order: ReadingOrder; beginning: Beginning | null }) {
  const { tree, zero, overview, passes, selected, selectedKey, select, search, complete, filters } = useExplorer();
  const [plain, togglePlain] = useSwitch("text", "plain");
  const [brief, toggleBrief] = useSwitch("tools", "brief");
  const [debug, toggleDebug] = useSwitch("debug", "shown");
  const [noOutline, toggleOutline] = useSwitch("turns", "hidden");
  const [open, setOpen] = useOpen();
  const isMinor = selected !== NONE && ["debug", "trace"].includes(tree.severity(selected) ?? "");
  const wantsMinor = (node: number) => debug || passes !== null || node === selected || search.hits?.[node] === 1;
  const options = { open, passes, quiet: overview.quiet_names, wantsMinor };
  const inputs = [order, open, passes, debug, isMinor && selected, search.hits];
  const { rows, counts } = useFromTree(tree, () => conversationRows(tree, order, options), inputs);
  const selectedRow = useMemo(() => rowOf(rows, selected), [rows, selected]);

  const scroller = useRef<HTMLElement>(null);
  const list = useRef<HTMLOListElement>(null);
  const running = overview.traces.some((trace) => trace.status === "running");
  const live = useHasGrown() || running;
  const isSession = useSession() !== null;
  const view = useWindow(scroller, list, rows.length, live, live && selectedKey === null ? "end" : selectedRow);
  const shown = rows.slice(view.first, view.last);
  const passages = usePassages(shown, view.focus - view.first, order, beginning);
  const isWhole = order !== beginning?.rows;

  // The outline reads every call, so it waits until the rows on the screen are here.
  const hasBegun = useRef(false);
  hasBegun.current ||= complete && isWhole && shown.every((row) => row.type === "marks" || passages.of(row));
  const { turns, more } = useTurns(tree, rows, hasBegun.current && rows.length >= MANY_TURNS ? order.version : null);
  const hasOutline = turns.length >= (rows.length >= MANY_ROWS ? 2 : MANY_TURNS);
  const turn = turnAt(turns, view.following ? rows.length : view.focus);

  // The selection is brought into view once, so that the reader can scroll away from it or fold it up.
  const revealed = useRef<string | null>(null);
  useEffect(() => {
    const state = selected === NONE ? null : JSON.stringify([selectedKey, complete || selectedRow, filters]);
    if (revealed.current === state) return;
    const folds = state && selectedRow < 0 ? foldsOver(tree, order, options, selected) : [];
    if (folds.length) return setOpen(folds, true);
    revealed.current = state;
    if (selectedRow >= 0) view.reveal(selectedRow);
  });

  function step(direction: 1 | -1) {
    const isBlank = (row: Row) => row.type === "wrapper" || !standsForNode(row) || passages.of(row)?.is_repeat;
    let at = selectedRow < 0 ? view.focus : selectedRow + direction;
    while (rows[at] && isBlank(rows[at])) at += direction;
    if (rows[at]) select(tree.keys[rows[at].node], { replace: true });
  }

  const goToTurn = (at: number) => turns[at] && view.goTo(turns[at].row);
  const group = "Conversation";
  useCommands([
    { group, title: "Next step", keys: ["j"], run: () => step(1) },
    { group, title: "Previous step", keys: ["k"], run: () => step(-1) },
    { group, title: "Next turn of the user", keys: ["]"], run: () => goToTurn(turn + 1) },
    { group, title: "Previous turn of the user", keys: ["["], run: () => goToTurn(turnAt(turns, view.focus - 1)) },
    { group, title: "Go to the start", keys: ["Home"], run: () => view.goTo(0) },
    { group, title: "Go to the end", keys: ["End"], run: view.follow },
    { group, title: "Switch between Markdown and plain text", keys: ["p"], run: togglePlain },
    { group, title: "Show or hide tools’ arguments and results", keys: ["t"], run: toggleBrief },
  ]);

  const reading = useMemo(() => ({ plain, brief, query: search.query }), [plain, brief, search.query]);
  const onToggle = useMemo(() => (key: string, opening: boolean) => setOpen([key], opening), [setOpen]);
  return (
    <>
      <div className="toolbar conversation-bar">
        {hasOutline && (
          <Button small variant="quiet" icon={TableOfContents} aria-pressed={!noOutline} onClick={toggleOutline}>
            {more ? `${turns.length}+ turns` : plural(turns.length, "turn")}
          </Button>
        )}
        <span className="muted truncate">
          {isWhole ? `${plural(counts.call, "model call")}, ${plural(counts.tool, "tool call")}` : "Reading on…"}
        </span>
        <span className="spacer" />
        {(isSession ? live : running) && !view.following && (
          <Button small variant="primary" icon={ArrowDown} onClick={view.follow}>
            Follow the run
          </Button>
        )}
        {counts.minor > 0 && !passes && (
          <Button small variant="quiet" icon={Bug} aria-pressed={debug} onClick={toggleDebug}>
            {plural(counts.minor, "debug mark")}
          </Button>
        )}
        <Button small variant="quiet" icon={ListCollapse} aria-pressed={brief} onClick={toggleBrief}>
          Fold tools
        </Button>
        <Button small variant="quiet" icon={Type} aria-pressed={plain} onClick={togglePlain}>
          Plain text
        </Button>
      </div>
      {passages.error && <Failure error={passages.error} retry={passages.retry} />}
      <div className="conversation-panes">
        {hasOutline && !noOutline && <Turns turns={turns} current={turn} goTo={view.goTo} />}
        <section ref={scroller} className="conversation" aria-label="Transcript" tabIndex={0}>
          <div style={{ height: view.abovePx }} />
          <ReadingOptions value={reading}>
            <ol ref={list} className="entries">
              {shown.map((row, at) => (
                <EntryRow
                  key={`${standsForNode(row) || row.type} ${tree.keys[row.node]}`}
                  {...row}
                  {...{ tree, zero, select, onToggle }}
                  passage={row.type === "marks" ? undefined : passages.of(row)}
                  fetchWhole={passages.whole}
                  changed={tree.changed[row.node]}
                  selected={view.first + at === selectedRow}
                  hit={standsForNode(row) && search.hits?.[row.node] === 1}
                  sought={passes !== null}
                />
              ))}
            </ol>
          </ReadingOptions>
          <div style={{ height: view.belowPx }} />
          {rows.length === 0 && complete && (
            <Empty
              icon={MessagesSquare}
              title={passes ? "Nothing here passes the filters" : "Nothing has happened yet"}
            />
          )}
        </section>
      </div>
    </>
  );
}

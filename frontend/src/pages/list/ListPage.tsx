import "./ListPage.css";
import { ChevronLeft, ChevronRight, FolderUp, GitCompareArrows, SearchX, Trash2, Upload } from "lucide-react";
import { type ChangeEvent, useEffect, useRef, useState } from "react";
import { boot, writableProjects } from "../../api/boot";
import { messageOf, withQuery } from "../../api/http";
import type { Trace } from "../../api/types";
import { formatCount } from "../../model/format";
import { amend, canChange, DeleteDialog, type Edit, RenameDialog } from "../../parts/editing/Edits";
import {
  chosenProject,
  refusalOf,
  shownProject,
  useShowing,
  useTargetProject,
} from "../../parts/editing/targetProject";
import { noteList } from "../../parts/frame/lastList";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { navigate, setParams, urlWith, useAddress, useTitle } from "../../ui/router";
import { Empty, Failed, Loading } from "../../ui/States";
import { useStore } from "../../ui/store";
import { toast } from "../../ui/Toast";
import { FilterBar } from "./FilterBar";
import { Pending } from "./Pending";
import { changeQuery, clearFilters, isNarrowed, type ListQuery, readQuery } from "./query";
import { Reading } from "./Reading";
import { TraceTable } from "./TraceTable";
import { chosenFiles, upload } from "./upload";
import { useTraces } from "./useTraces";
import { Welcome } from "./Welcome";

export function ListPage() {
  useTitle("Traces");
  const query = readQuery(useAddress((url) => url.search));
  const { page, isCurrent, error, reload, connection } = useTraces(query);
  useShowing(query.project);
  const [ticked, setTicked] = useState<ReadonlyMap<string, Trace>>(new Map());
  const [edit, setEdit] = useState<Edit | null>(null);
  const picker = useRef<HTMLInputElement>(null);
  const traces = page?.results ?? [];
  const picked = [...ticked.values()].map((old) => traces.find(({ id }) => id === old.id) ?? old);

  useEffect(() => {
    if (page && isCurrent) noteList(urlWith({ cursor: null }).slice(location.origin.length), page, !page.query.cursor);
  }, [page]);

  function tick(some: readonly Trace[], on: boolean) {
    setTicked((old) => {
      const next = new Map(old);
      for (const trace of some) on ? next.set(trace.id, trace) : next.delete(trace.id);
      return next;
    });
  }
  function choose(folder: boolean) {
    if (!picker.current) return;
    picker.current.webkitdirectory = folder;
    picker.current.click();
  }
  function take({ target }: ChangeEvent<HTMLInputElement>) {
    if (target.files?.length) upload(chosenFiles(target.files));
    Object.assign(target, { value: "", webkitdirectory: false });
  }
  function closeDialog() {
    setEdit(null);
    reload();
  }
  const pin = (trace: Trace) =>
    amend(trace, { pinned: !trace.pinned }).then(reload, (failure) => toast(messageOf(failure), "error"));
  const compare = () => navigate(withQuery("/compare", { a: picked[0]?.id, b: picked[1]?.id }));
  const remove = () => setEdit({ remove: picked });
  const mayRemove = picked.length > 0 && picked.every(canChange);

  useCommands([
    { group: "List", title: "Import files", keys: ["u"], disabled: !boot.can_write, run: () => choose(false) },
    { group: "List", title: "Import a folder", disabled: !boot.can_write, run: () => choose(true) },
    {
      group: "List",
      title: "Compare the two selected traces",
      keys: ["c"],
      disabled: picked.length !== 2,
      run: compare,
    },
    { group: "List", title: "Delete the selected traces", keys: ["Delete"], disabled: !mayRemove, run: remove },
    { group: "List", title: "Select none", keys: ["Escape"], disabled: !picked.length, run: () => tick(picked, false) },
  ]);

  const choosers = boot.can_write && <Choosers choose={choose} />;
  const isBare = page && !traces.length && !isNarrowed(page.query) && !page.query.cursor && !page.query.project;
  return (
    <>
      <input ref={picker} type="file" multiple hidden aria-label="Files to import" onChange={take} />
      {isBare && boot.can_write ? (
        <>
          <Reading />
          <Welcome choosers={choosers} />
        </>
      ) : (
        <>
          <h1 className="visually-hidden">Traces</h1>
          {(page || error) && (
            <FilterBar query={query} traces={traces}>
              {connection === "reconnecting" && <Badge tone="warn">reconnecting</Badge>}
              {choosers}
            </FilterBar>
          )}
          <Reading />
          <Pending count={page?.pending ?? 0} />
          <div className="list-body" aria-busy={!isCurrent}>
            {traces.length > 0 ? (
              <TraceTable {...{ traces, ticked, tick, pin }} sort={query.sort} edit={setEdit} />
            ) : page ? (
              <Nothing query={page.query} />
            ) : error ? (
              <Failed error={error} retry={query.cursor ? () => changeQuery({}) : reload} />
            ) : (
              <Loading />
            )}
          </div>
          <div className="toolbar list-foot">
            {picked.length > 0 ? (
              <>
                <b>{formatCount(picked.length)} selected</b>
                <Button small icon={GitCompareArrows} disabled={picked.length !== 2} onClick={compare}>
                  Compare
                </Button>
                <Button small variant="danger" icon={Trash2} disabled={!mayRemove} onClick={remove}>
                  Delete
                </Button>
                <Button small variant="quiet" onClick={() => tick(picked, false)}>
                  Select none
                </Button>
              </>
            ) : (
              traces.length > 1 && <span className="muted wide-only">Select two traces to compare them</span>
            )}
            <span className="spacer" />
            <Pager cursor={query.cursor} next={isCurrent ? page?.next : null} />
          </div>
        </>
      )}
      {edit && "rename" in edit && <RenameDialog trace={edit.rename} onClose={closeDialog} />}
      {edit && "remove" in edit && (
        <DeleteDialog
          traces={edit.remove}
          inView={traces}
          onDeleted={(trace) => tick([trace], false)}
          onClose={closeDialog}
        />
      )}
    </>
  );
}

function Choosers({ choose }: { choose(folder: boolean): void }) {
  const project = useTargetProject();
  const isChoice = useStore(shownProject) === undefined && writableProjects.length > 1;
  const refusal = refusalOf(project);
  return (
    <>
      {isChoice && (
        <label className="list-target">
          <span className="muted">Import into</span>
          <select className="input" value={project} onChange={(event) => chosenProject.set(event.target.value)}>
            {writableProjects.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      <Button icon={FolderUp} disabled={Boolean(refusal)} title={refusal} onClick={() => choose(true)}>
        Import a folder
      </Button>
      <Button variant="primary" icon={Upload} disabled={Boolean(refusal)} title={refusal} onClick={() => choose(false)}>
        Import files
      </Button>
    </>
  );
}

function Nothing({ query }: { query: ListQuery }) {
  if (query.cursor) return <Empty title="There are no more traces" />;
  if (!isNarrowed(query)) return <Empty title="No traces yet">They appear here as they are sent or imported.</Empty>;
  return (
    <Empty title="No trace matches" icon={SearchX}>
      <Button onClick={clearFilters}>Clear the search and the filters</Button>
    </Empty>
  );
}

/** Cursors lead only forward, so the way back is remembered. From a link to a later page, it leads to the first. */
const cursorBefore = new Map<string, string | undefined>();

function Pager({ cursor, next }: { cursor: string | undefined; next: string | null | undefined }) {
  const following = next && new URL(next).searchParams.get("cursor");
  function turn(to: string | undefined) {
    setParams({ cursor: to ?? null }, { push: true });
    document.querySelector(".list-body")?.scrollTo(0, 0);
  }
  if (!cursor && !following) return null;
  return (
    <>
      <Button small icon={ChevronLeft} disabled={!cursor} onClick={() => turn(cursor && cursorBefore.get(cursor))}>
        {cursor && !cursorBefore.has(cursor) ? "First page" : "Previous"}
      </Button>
      <Button
        small
        disabled={!following}
        onClick={() => {
          if (!following) return;
          cursorBefore.set(following, cursor);
          turn(following);
        }}
      >
        Next
        <ChevronRight />
      </Button>
    </>
  );
}

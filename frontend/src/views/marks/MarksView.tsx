import "./MarksView.css";
import { Columns3, Diamond, Download } from "lucide-react";
import { useMemo, useState } from "react";
import { messageOf, saveFile } from "../../api/http";
import { applyFilters } from "../../model/filters";
import { displayName, formatCount, plural } from "../../model/format";
import { useExplorer } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { useHasGrown } from "../../trace/useHasGrown";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { Popover } from "../../ui/Menu";
import { setParams, useAddress, useParam } from "../../ui/router";
import { Empty } from "../../ui/States";
import { toast } from "../../ui/Toast";
import { ColumnPicker } from "./ColumnPicker";
import { marksCsv } from "./csv";
import { MarksTable } from "./MarksTable";
import { isByTime, sortIn } from "./sorting";
import { countsByName, marksOf } from "./table";
import { useSortedMarks } from "./useSortedMarks";

const MOST_NAMES = 60;
const MOST_COLUMNS = 20;

const toggled = (list: readonly string[], item: string) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];

/** The counts ignore the filter by name, so that choosing one name leaves the others on offer. */
function NameCounts() {
  const { tree, filters, setFilters } = useExplorer();
  const counts = useFromTree(
    tree,
    () => countsByName(tree, marksOf(tree, applyFilters(tree, { ...filters, name: [] }))),
    [filters],
  );
  if (counts.length === 0) return null;
  return (
    <fieldset className="toolbar mark-names" aria-label="Marks by name">
      {counts.slice(0, MOST_NAMES).map(([name, count]) => (
        <Button
          key={name}
          small
          aria-pressed={filters.name.includes(name)}
          onClick={() => setFilters({ name: toggled(filters.name, name) })}
        >
          <span className="truncate">{displayName(name)}</span>{" "}
          <span className="number muted">{formatCount(count)}</span>
        </Button>
      ))}
      {counts.length > MOST_NAMES && (
        <span className="muted">and {plural(counts.length - MOST_NAMES, "rarer name")}</span>
      )}
    </fieldset>
  );
}

export function MarksView() {
  const explorer = useExplorer();
  const { tree, passes, overview } = explorer;
  const marks = useFromTree(tree, () => marksOf(tree, passes), [passes]);
  const total = overview.traces.reduce((sum, trace) => sum + trace.mark_count, 0);
  const pathsJson = useAddress((url) => JSON.stringify([...new Set(url.searchParams.getAll("col"))]));
  const paths: string[] = useMemo(() => JSON.parse(pathsJson).filter(Boolean).slice(0, MOST_COLUMNS), [pathsJson]);
  const [sortParam] = useParam("sort");
  const sort = useMemo(() => sortIn(sortParam, paths), [sortParam, paths]);
  const { sorted, isSorted, read, error } = useSortedMarks(marks, sort);
  const toggle = (path: string) =>
    setParams({ col: toggled(paths, path), ...(sort.column === path && { sort: null }) });
  const live = useHasGrown() || explorer.totals.status === "running";
  const [saving, setSaving] = useState(false);

  async function save() {
    setSaving(true);
    try {
      saveFile(await marksCsv(explorer, marks, paths, sort), "marks.csv");
    } catch (error) {
      toast(`The marks could not be saved. ${messageOf(error)}`, "error");
    }
    setSaving(false);
  }

  const disabled = saving || marks.length === 0;
  useCommands([{ group: "Marks", title: "Download the marks as CSV", disabled, run: save }]);

  if (total === 0) {
    return (
      <Empty icon={Diamond} title="No marks were recorded">
        A mark is a named point in time, with a payload.
      </Empty>
    );
  }
  return (
    <>
      <div className="toolbar">
        <span className="muted number">
          {passes && `${formatCount(marks.length)} of `}
          {plural(total, "mark")}
        </span>
        <span className="muted number truncate spacer" aria-live="polite">
          {error
            ? `The marks could not be sorted. ${messageOf(error)}`
            : !isSorted && `Sorting: ${formatCount(read)} read`}
        </span>
        <Popover name="Columns" button={{ small: true, variant: "quiet", icon: Columns3, children: "Columns" }}>
          <ColumnPicker marks={marks} paths={paths} toggle={toggle} />
        </Popover>
        <Button small variant="quiet" icon={Download} disabled={disabled} onClick={save}>
          {saving ? "Saving…" : "CSV"}
        </Button>
      </div>
      <NameCounts />
      {marks.length > 0 ? (
        <MarksTable
          marks={sorted}
          paths={paths}
          toggle={toggle}
          sort={sort}
          isSorted={isSorted}
          follows={live && isByTime(sort)}
        />
      ) : (
        <Empty icon={Diamond} title={passes ? "No mark passes the filters" : "The marks are on their way"} />
      )}
    </>
  );
}

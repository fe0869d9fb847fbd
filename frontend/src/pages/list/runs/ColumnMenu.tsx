import { Columns3, RotateCcw } from "lucide-react";
import { useRef } from "react";
import type { Trace } from "../../../api/types";
import { Menu, MenuItem } from "../../../ui/Menu";
import { remembered, useStore } from "../../../ui/store";
import { useWidth } from "../../../ui/useWidth";
import { type Filters, PROPERTY } from "../query";
import { useNames } from "../useAnswer";
import { COLUMNS, type Column, columnsToShow, type Picks, propertyColumn } from "./columns";

const picksStore = remembered<Picks>("columns", {});

export function useColumns(traces: readonly Trace[], sort: string) {
  const picks = useStore(picksStore);
  const widthPx = useWidth(useRef(document.body));
  return { picks, shown: columnsToShow(traces, picks, sort, widthPx) };
}

interface Props {
  picks: Picks;
  shown: readonly Column[];
  filters: Filters;
}

export function ColumnMenu(props: Props) {
  return (
    <Menu name="Columns" button={{ variant: "quiet", small: true, icon: Columns3, children: "Columns" }}>
      <Choices {...props} />
    </Menu>
  );
}

function Choices({ picks, shown, filters }: Props) {
  const existing = useNames("property", filters).map((name) => PROPERTY + name);
  const properties = new Set([...existing, ...Object.keys(picks).filter((id) => picks[id] && id.startsWith(PROPERTY))]);
  function item({ id, title }: Column) {
    const isShown = shown.some((column) => column.id === id);
    const checked = picks[id] ?? isShown;
    return (
      <MenuItem
        key={id}
        checked={checked}
        hint={checked && !isShown ? "Empty for these runs" : undefined}
        onSelect={() => picksStore.set({ ...picks, [id]: !checked })}
      >
        {title}
      </MenuItem>
    );
  }
  return (
    <>
      <MenuItem icon={RotateCcw} disabled={!Object.keys(picks).length} onSelect={() => picksStore.set({})}>
        Show those that fit
      </MenuItem>
      <hr />
      {COLUMNS.slice(1).map(item)}
      {properties.size > 0 && <hr />}
      {[...properties].sort().map(propertyColumn).map(item)}
    </>
  );
}

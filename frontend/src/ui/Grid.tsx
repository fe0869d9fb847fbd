// biome-ignore-all lint/a11y: rows are placed one by one, so the table is made of roles, and the keys are handled on the grid
import "./grid.css";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ComponentProps, ReactNode, RefObject } from "react";
import { classes } from "./Button";
import type { RowList } from "./useRowList";

export const GRID_ROW_PX = 26;

export interface GridColumn {
  title: string;
  /** A track of a CSS grid. */
  width: string;
  isNumber?: boolean;
  hint?: string;
  sorted?: "ascending" | "descending";
  onSort?(): void;
  /** Stands after the title. */
  action?: ReactNode;
}

interface Props {
  label: string;
  className?: string;
  columns: GridColumn[];
  count: number;
  scroller: RefObject<HTMLDivElement | null>;
  view: RowList;
  /** A row's key, its attributes and its cells. */
  row(at: number): ComponentProps<"div"> & { key: string | number };
}

export const Cell = (props: ComponentProps<"span">) => <span role="gridcell" {...props} />;

function Header({ column: { title, isNumber, hint, sorted, onSort, action } }: { column: GridColumn }) {
  const name = <span className="truncate">{title}</span>;
  return (
    <span role="columnheader" aria-sort={sorted} title={hint} className={classes("grid-cell", isNumber && "number")}>
      {onSort ? (
        <button type="button" className="grid-sort" onClick={onSort}>
          {name}
          {sorted && (sorted === "ascending" ? <ArrowUp /> : <ArrowDown />)}
        </button>
      ) : (
        name
      )}
      {action}
    </span>
  );
}

/** A table of which only the rows in `view` are drawn. */
export function Grid({ label, className, columns, count, scroller, view, row }: Props) {
  const tracks = { gridTemplateColumns: columns.map(({ width }) => width).join(" ") };
  return (
    <div className="grid-frame">
      <div role="grid" aria-label={label} aria-rowcount={count + 1} className={classes("grid", className)}>
        <div role="row" aria-rowindex={1} className="grid-row grid-head" style={tracks}>
          {columns.map((column) => (
            <Header key={column.hint ?? column.title} column={column} />
          ))}
        </div>
        <div ref={scroller} role="rowgroup" className="grid-body" tabIndex={0} onKeyDown={view.onKeyDown}>
          <div style={{ height: view.contentPx }}>
            <div className="grid-window">
              {view.shown.map((at) => {
                const { key, className: own, ...rest } = row(at);
                const style = { ...tracks, top: at * GRID_ROW_PX - view.topPx };
                return (
                  <div
                    key={key}
                    role="row"
                    aria-rowindex={at + 2}
                    className={classes("grid-row", own)}
                    style={style}
                    {...rest}
                  />
                );
              })}
            </div>
          </div>
        </div>
      </div>
    </div>
  );
}

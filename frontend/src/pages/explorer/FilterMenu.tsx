import { EyeOff, ListFilter, X } from "lucide-react";
import { Fragment, useState } from "react";
import { FACETS, type Facet, type Filters, facetCounts, NO_FILTERS } from "../../model/filters";
import { displayName, formatCount, kindTitle, plural } from "../../model/format";
import { holds } from "../../model/text";
import { NONE } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { Button } from "../../ui/Button";
import { Popover } from "../../ui/Menu";

const MOST_VALUES = 24;
const MOST_NAMES = 100;
const LISTS = [...FACETS, "hide"] as const;

const valueTitle = (list: string, value: string) => (list === "kind" ? kindTitle(value) : displayName(value));

function toggled(filters: Filters, list: Facet | "hide", value: string): Partial<Filters> {
  const values = filters[list];
  return { [list]: values.includes(value) ? values.filter((other) => other !== value) : [...values, value] };
}

export function FilterMenu() {
  return (
    <Popover name="Filters" button={{ icon: ListFilter, children: "Filter" }}>
      <FilterPanel />
    </Popover>
  );
}

function FilterPanel() {
  const { tree, filters, setFilters } = useExplorer();
  const [text, setText] = useState("");
  const facets = useFromTree(tree, () => FACETS.map((facet) => ({ facet, counts: facetCounts(tree, facet) })));

  const choice = (facet: Facet, [value, count]: [string, number]) => (
    <Button
      key={value}
      small
      variant={facet === "name" ? "quiet" : "plain"}
      aria-pressed={filters[facet].includes(value)}
      onClick={() => setFilters(toggled(filters, facet, value))}
    >
      <span className="truncate">{valueTitle(facet, value)}</span>{" "}
      <span className="muted number">{formatCount(count)}</span>
    </Button>
  );

  function names(counts: [string, number][]) {
    const found = text ? counts.filter(([name]) => holds(name, text)) : counts;
    return (
      <>
        <input
          className="input"
          aria-label="Find a name"
          placeholder={`Find among ${plural(counts.length, "name")}`}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <div className="filter-names">
          {found.slice(0, MOST_NAMES).map(([name, count]) => (
            <div key={name} className="filter-name">
              {choice("name", [name, count])}
              <Button
                variant="quiet"
                small
                icon={EyeOff}
                label={`Hide ${displayName(name)}`}
                aria-pressed={filters.hide.includes(name)}
                onClick={() => setFilters(toggled(filters, "hide", name))}
              />
            </div>
          ))}
        </div>
        {found.length === 0 && <span className="muted">No name has this text.</span>}
      </>
    );
  }

  return (
    <div className="filter-panel">
      {facets
        .filter(({ counts }) => counts.length)
        .map(({ facet, counts }) => (
          <Fragment key={facet}>
            <span className="label">{facet}</span>
            <fieldset aria-label={facet}>
              {facet === "name" ? names(counts) : counts.slice(0, MOST_VALUES).map((entry) => choice(facet, entry))}
            </fieldset>
          </Fragment>
        ))}
    </div>
  );
}

/** The filters in force, each a button that lifts it. */
export function ActiveFilters() {
  const { tree, filters, setFilters } = useExplorer();
  const chips = LISTS.flatMap((list) =>
    filters[list].map((value) => ({
      what: list === "hide" ? "hidden" : list,
      value,
      lifted: toggled(filters, list, value),
    })),
  );
  const focus = tree.indexOfKey(filters.focus);
  const all = focus === NONE ? chips : [{ what: "focus", value: tree.name(focus), lifted: { focus: null } }, ...chips];
  if (all.length === 0) return null;
  return (
    <div className="toolbar active-filters">
      {all.map(({ what, value, lifted }, at) => (
        <Button key={at} small title="Remove this filter" onClick={() => setFilters(lifted)}>
          <span className="muted">{what}</span> <span className="truncate">{valueTitle(what, value)}</span>
          <X />
        </Button>
      ))}
      <Button small variant="quiet" onClick={() => setFilters(NO_FILTERS)}>
        Clear all
      </Button>
    </div>
  );
}

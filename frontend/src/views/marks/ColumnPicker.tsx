import { useState } from "react";
import { useExplorer } from "../../trace/context";
import { useEntries } from "../../trace/useEntries";
import { samplesOf } from "./table";
import type { MarkRow } from "./types";

const SAMPLES = 200;
const MOST_OFFERED = 80;

interface Props {
  marks: Int32Array;
  paths: string[];
  toggle(path: string): void;
}

/** Offers the fields of a sample of the marks, and takes any other path that is typed. */
export function ColumnPicker({ marks, paths, toggle }: Props) {
  const { tree, selected } = useExplorer();
  const [typed, setTyped] = useState("");
  const [samples] = useState(() => [
    ...(marks.includes(selected) ? [selected] : []),
    ...samplesOf(tree, marks, SAMPLES),
  ]);
  const rows = useEntries<MarkRow>("marks", samples, { batch: SAMPLES + 1 });
  const examples = new Map<string, string>();
  for (const node of samples) {
    for (const [path, value] of Object.entries(rows.of(node)?.fields ?? {})) {
      if (!examples.has(path)) examples.set(path, value);
    }
  }
  const known = [...new Set([...examples.keys(), ...paths])];
  const offered = known.filter((path) => path.toLowerCase().includes(typed.toLowerCase())).slice(0, MOST_OFFERED);

  function add() {
    if (!typed) return;
    toggle(offered.length === 1 ? offered[0] : /^(data|metadata)(\.|$)/.test(typed) ? typed : `data.${typed}`);
    setTyped("");
  }

  return (
    <div className="column-picker">
      <input
        className="input"
        aria-label="Path of a field"
        placeholder="Find a field, or type its path and press Enter"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && add()}
      />
      {offered.map((path) => (
        <label key={path}>
          <input type="checkbox" aria-label={path} checked={paths.includes(path)} onChange={() => toggle(path)} />
          <span className="mono truncate">{path}</span>
          <span className="muted truncate example">{examples.get(path)}</span>
        </label>
      ))}
      {offered.length === 0 && <p className="muted">{rows.error?.message ?? "No field is on offer."}</p>}
    </div>
  );
}

import "./Annotations.css";
import { Check, Plus, Tag } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { getJson } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { formatCount } from "../../model/format";
import { remembered, useStore } from "../../ui/store";
import { labelChoices } from "./labelChoices";
import { LONGEST_NAME } from "./writing";

const MOST_RECENT = 20;
const recent = remembered<string[]>("recent-labels", []);

interface Props {
  /** Whose labels to offer. With none, those of all projects. */
  project?: string;
  /** Those that are there already. */
  held?: readonly string[];
  onPick(label: string, withShift: boolean): void;
}

/** A field that completes labels. The last one used comes first, so Enter alone gives it again. */
export function LabelPicker({ project, held = [], onPick }: Props) {
  const [typed, setTyped] = useState("");
  const [moved, setMoved] = useState(0);
  const [entered, setEntered] = useState<{ withShift: boolean }>();
  const list = useId();
  const chosen = useRef<HTMLDivElement>(null);
  const { data, error } = useLoad(`labels of ${project}`, (signal) =>
    getJson<Schemas["FilterValues"]>("/api/ui/values", { of: "label", project, limit: 1000 }, { signal }),
  );
  const counts = new Map(data?.results.map(({ value, count }) => [value, count]));
  const used = useStore(recent).filter((label) => !data || counts.has(label));
  const known = [...new Set([...used, ...counts.keys()])];
  const choices = labelChoices(known, typed);
  const at = Math.min(moved, choices.length - 1);
  useEffect(() => void chosen.current?.scrollIntoView({ block: "nearest" }), [at]);

  // Enter waits for the known labels, or a quick typist would make a new one out of the beginning of another.
  const isSettled = Boolean(data || error) || used.includes(choices[at]);
  useEffect(() => {
    if (!entered || !isSettled) return;
    setEntered(undefined);
    if (at >= 0) pick(choices[at], entered.withShift);
  }, [entered, isSettled]);

  function pick(label: string, withShift: boolean) {
    recent.set([label, ...recent.get().filter((each) => each !== label)].slice(0, MOST_RECENT));
    onPick(label, withShift);
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (!step) setEntered({ withShift: event.shiftKey });
    else if (at >= 0) setMoved((at + step + choices.length) % choices.length);
  }
  return (
    <div className="label-picker">
      <input
        className="input"
        role="combobox"
        aria-label="Label"
        aria-expanded={at >= 0}
        aria-controls={list}
        aria-activedescendant={at < 0 ? undefined : `${list}-${at}`}
        placeholder="Find a label, or make one"
        data-autofocus
        maxLength={LONGEST_NAME}
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setMoved(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id={list} role="listbox" aria-label="Labels" hidden={at < 0}>
        {choices.map((label, place) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the field above takes the keys
          <div
            key={label}
            ref={place === at ? chosen : undefined}
            id={`${list}-${place}`}
            role="option"
            tabIndex={-1}
            className="menu-item"
            aria-selected={place === at}
            onClick={(event) => pick(label, event.shiftKey)}
          >
            {held.includes(label) ? <Check /> : known.includes(label) ? <Tag /> : <Plus />}
            <span className="truncate spacer">{label}</span>
            <span className="muted number">
              {known.includes(label) ? counts.has(label) && formatCount(counts.get(label)) : "new"}
            </span>
          </div>
        ))}
      </div>
    </div>
  );
}

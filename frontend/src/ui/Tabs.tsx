import "./Tabs.css";
import type { KeyboardEvent, ReactNode } from "react";

interface Props<Id extends string> {
  name: string;
  tabs: readonly { id: Id; title: ReactNode }[];
  current: Id;
  onChange(id: Id): void;
}

export function Tabs<Id extends string>({ name, tabs, current, onChange }: Props<Id>) {
  function step(event: KeyboardEvent<HTMLElement>) {
    const at = tabs.findIndex((tab) => tab.id === current);
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const next = (to + tabs.length) % tabs.length;
    onChange(tabs[next].id);
    (event.currentTarget.children[next] as HTMLElement).focus();
  }
  return (
    <div className="tabs" role="tablist" aria-label={name} onKeyDown={step}>
      {tabs.map(({ id, title }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

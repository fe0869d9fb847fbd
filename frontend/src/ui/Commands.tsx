import "./Commands.css";
import { type KeyboardEvent, useEffect, useId, useState } from "react";
import { allCommands, type Command, runKey, useCommands } from "./commandRegistry";
import { Dialog } from "./Dialog";
import { Store, useStore } from "./store";

const shown = new Store<"palette" | "sheet" | null>(null);
const close = () => shown.set(null);
const openPalette = () => shown.set("palette");
export const openSheet = () => shown.set("sheet");

const KEY_NAMES: Record<string, string> = {
  Mod: /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl",
  Escape: "Esc",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};

function Keys({ keys = [] }: { keys?: readonly string[] }) {
  const spell = (binding: string) =>
    binding
      .replace(/^[A-Z]$/, "Shift+$&")
      .split(/\+(?=.)/)
      .map((part) => KEY_NAMES[part] ?? (part.length === 1 ? part.toUpperCase() : part.replace(/^Key/, "")))
      .join(" ");
  return (
    <span className="keys">
      {keys.map((binding) => (
        <kbd key={binding}>{spell(binding)}</kbd>
      ))}
    </span>
  );
}

/** Listens for keys, and shows the palette or the sheet of shortcuts. */
export function Commands() {
  useEffect(() => {
    addEventListener("keydown", runKey);
    return () => removeEventListener("keydown", runKey);
  }, []);
  useCommands([
    { group: "General", title: "Find a command", keys: ["Mod+k"], run: openPalette },
    { group: "General", title: "Show keyboard shortcuts", keys: ["?"], run: openSheet },
  ]);
  const which = useStore(shown);
  return which === "palette" ? <Palette /> : which === "sheet" && <Sheet />;
}

function Palette() {
  const id = useId();
  const [text, setText] = useState("");
  const [at, setAt] = useState(0);
  const words = text.toLowerCase().split(/\s+/);
  const found = allCommands().filter(
    ({ group, title, disabled, run }) =>
      !disabled && run !== openPalette && words.every((word) => `${group} ${title}`.toLowerCase().includes(word)),
  );

  function choose(command: Command | undefined) {
    if (!command) return;
    close();
    // The dialog gives the focus back as it closes, and the command may want to move it.
    setTimeout(command.run);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (event.key === "Enter") choose(found[at]);
    else if (step === undefined || !found.length) return;
    else setAt((at + step) % found.length);
    event.preventDefault();
  }

  useEffect(() => {
    document.getElementById(`${id}-${at}`)?.scrollIntoView({ block: "nearest" });
  }, [id, at]);

  return (
    <Dialog title="Commands" className="palette" onClose={close}>
      <input
        className="input"
        role="combobox"
        aria-label="Find a command"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={found.length ? `${id}-${at}` : undefined}
        placeholder="Find a command"
        data-autofocus
        value={text}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setText(event.target.value);
          setAt(0);
        }}
      />
      <div id={id} role="listbox" aria-label="Commands">
        {found.map((command, position) => (
          <button
            key={command.group + command.title}
            id={`${id}-${position}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={position === at}
            onPointerMove={() => setAt(position)}
            onClick={() => choose(command)}
          >
            <span className="muted">{command.group}</span>
            <span className="truncate spacer">{command.title}</span>
            <Keys keys={command.keys} />
          </button>
        ))}
      </div>
      {!found.length && <p className="muted">No command has these words.</p>}
    </Dialog>
  );
}

function Sheet() {
  const groups = Map.groupBy(
    allCommands().filter((command) => command.keys?.length),
    (command) => command.group,
  );
  return (
    <Dialog title="Keyboard shortcuts" className="sheet" onClose={close}>
      <div className="sheet-groups" tabIndex={0}>
        {[...groups].map(([group, commands]) => (
          <section key={group}>
            <h3 className="label">{group}</h3>
            {commands.map(({ title, keys }) => (
              <p key={title}>
                {title} <Keys keys={keys} />
              </p>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}

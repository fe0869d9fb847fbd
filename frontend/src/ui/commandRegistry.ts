/** One registry of commands feeds the keys, the palette and the sheet of shortcuts. */
import { useEffect, useRef } from "react";
import { Store } from "./store";

export interface Command {
  title: string;
  /** The heading that it is listed under. */
  group: string;
  /**
   * A character ("?", "e", "E"), a key's name ("Escape", "Shift+Enter"), or a place on the keyboard ("KeyW"), which is
   * the same key on every layout. "Mod+" is Ctrl, or Command on a Mac.
   */
  keys?: readonly string[];
  /** A disabled command is still on the sheet, but not in the palette, and leaves its keys alone. */
  disabled?: boolean;
  run(): void;
}

const providers = new Store<readonly { current: readonly Command[] }[]>([]);

/** Offer commands for as long as the component is mounted. They need no memoising. */
export function useCommands(commands: readonly Command[]): void {
  const latest = useRef(commands);
  latest.current = commands;
  useEffect(() => {
    providers.set([...providers.get(), latest]);
    return () => providers.set(providers.get().filter((provider) => provider !== latest));
  }, []);
}

export const allCommands = (): Command[] => providers.get().flatMap((provider) => provider.current);

type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

export function matches(binding: string, press: Press): boolean {
  const key = binding.replace(/^(Mod\+)?(Shift\+)?/, "");
  // AltGr, which some layouts need for brackets, arrives as Ctrl with Alt.
  const altGraph = press.ctrlKey && press.altKey;
  if (!altGraph && (press.altKey || (press.ctrlKey || press.metaKey) !== binding.startsWith("Mod+"))) return false;
  if (key.length === 1) return press.key === key && !(altGraph && binding.startsWith("Mod+"));
  return !altGraph && (press.key === key || press.code === key) && press.shiftKey === binding.includes("Shift+");
}

/** Whether a key press belongs to the element that has the focus. */
function isTaken(event: KeyboardEvent): boolean {
  const target = event.target as Element;
  if (event.defaultPrevented || document.querySelector("dialog[open], :popover-open")) return true;
  if (event.ctrlKey || event.metaKey) return false;
  if (target.closest("input:not([type=checkbox], [type=radio]), textarea, select")) return true;
  if (/^(Arrow|Page|Home|End| )/.test(event.key) && target.closest("[data-scrolls]")) return true;
  return (event.key === "Enter" || event.key === " ") && target.closest("button, a, summary, input") !== null;
}

export function runKey(event: KeyboardEvent): void {
  if (isTaken(event)) return;
  const command = allCommands().find(({ keys, disabled }) => !disabled && keys?.some((key) => matches(key, event)));
  if (!command) return;
  event.preventDefault();
  command.run();
}

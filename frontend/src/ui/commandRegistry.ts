/** One registry of commands feeds the keys, the palette and the sheet of shortcuts. */
import { useEffect, useRef } from "react";
import { Store } from "./store";

export interface Command {
  title: string;
  /** The heading that it is listed under. */
  group: string;
  /**
   * A character ("?", "e", "E"), a key's name ("Escape", "Shift+Enter"), or a letter with its place on the keyboard
   * ("KeyW"), which serves too unless another command has the letter that is there. "Mod+" is Ctrl, or Command on a Mac.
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

const US_KEYS: Record<string, string> = { BracketLeft: "[{", BracketRight: "]}", Comma: ",<", Period: ".>" };
const OTHER_SCRIPT = /^(?!\p{Script=Latin})[\p{L}\p{M}]$/u;

/** What was typed. A letter of another script, such as Cyrillic, stands for what a US keyboard has in its place. */
function characterOf({ key, code, shiftKey }: Press): string {
  const letter = /^Key([A-Z])$/.exec(code)?.[1];
  const there = letter ? letter.toLowerCase() + letter : US_KEYS[code];
  return there && OTHER_SCRIPT.test(key) ? there[Number(shiftKey)] : key;
}

function matches(binding: string, press: Press): boolean {
  const key = binding.replace(/^(Mod\+)?(Shift\+)?/, "");
  // AltGr, which some layouts need for brackets, arrives as Ctrl with Alt.
  const altGraph = press.ctrlKey && press.altKey;
  if (!altGraph && (press.altKey || (press.ctrlKey || press.metaKey) !== binding.startsWith("Mod+"))) return false;
  if (key.length === 1) return characterOf(press) === key && !(altGraph && binding.startsWith("Mod+"));
  return !altGraph && (press.key === key || press.code === key) && press.shiftKey === binding.includes("Shift+");
}

/** The command that a press runs. The letter that was typed comes before its place, which on Dvorak is another's. */
export function commandFor(commands: readonly Command[], press: Press): Command | undefined {
  const having = (spell: (binding: string) => string) =>
    commands.filter(({ keys }) => keys?.some((binding) => matches(spell(binding), press)));
  const byLetter = having((binding) => (/^Key[A-Z]$/.test(binding) ? binding[3].toLowerCase() : binding));
  return (byLetter.length ? byLetter : having((binding) => binding)).find(({ disabled }) => !disabled);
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
  const command = commandFor(allCommands(), event);
  if (!command) return;
  event.preventDefault();
  command.run();
}

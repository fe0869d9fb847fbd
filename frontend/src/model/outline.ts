/** How much of a JSON value to show at first. */
import { isHolder } from "../api/json";
import { holds } from "./text";

export type Branch = unknown[] | Record<string, unknown>;

const LINES_AT_FIRST = 120;
const MOST_MATCHES_OPENED = 30;
const PREVIEW_CHARACTERS = 120;

/** A list or an object with something in it. */
export function isBranch(value: unknown): value is Branch {
  if (!isHolder(value)) return false;
  return Array.isArray(value) ? value.length > 0 : Object.keys(value).length > 0;
}

export const entriesOf = (branch: Branch): [string, unknown][] => Object.entries(branch);

/** The branches to open, each with the position of its first entry that leads to a match of `query`, else 0. */
export function branchesToOpen(value: unknown, query: string): Map<Branch, number> {
  if (!isBranch(value)) return new Map();
  const opened = query ? pathsToMatches(value, query) : new Map<Branch, number>();
  // Breadth first, so that the budget goes to the outline before the details.
  const queue = [value];
  let lines = 0;
  for (const branch of queue) {
    const children = Object.values(branch);
    if (lines + children.length > LINES_AT_FIRST) continue;
    lines += children.length;
    if (!opened.has(branch)) opened.set(branch, 0);
    queue.push(...children.filter(isBranch));
  }
  return opened;
}

function pathsToMatches(root: Branch, query: string): Map<Branch, number> {
  const opened = new Map<Branch, number>();
  const path = [{ branch: root, entries: entriesOf(root), at: -1 }];
  for (let matches = 0; path.length && matches < MOST_MATCHES_OPENED; ) {
    const step = path[path.length - 1];
    if (++step.at === step.entries.length) {
      path.pop();
      continue;
    }
    const [name, value] = step.entries[step.at];
    const named = !Array.isArray(step.branch) && holds(name, query);
    if (named || (value !== null && !isHolder(value) && holds(String(value), query))) {
      matches++;
      for (const { branch, at } of path) if (!opened.has(branch)) opened.set(branch, at);
    }
    if (isBranch(value)) path.push({ branch: value, entries: entriesOf(value), at: -1 });
  }
  return opened;
}

/** One line that hints at what a folded branch holds. */
export function preview(branch: Branch): string {
  const list = Array.isArray(branch);
  let text = "";
  for (const [name, value] of entriesOf(list ? branch.slice(0, PREVIEW_CHARACTERS) : branch)) {
    text += `${text && ", "}${list ? "" : `${name}: `}${glimpse(value)}`;
    if (text.length > PREVIEW_CHARACTERS) {
      text = `${text.slice(0, PREVIEW_CHARACTERS)}…`;
      break;
    }
  }
  return list ? `[${text}]` : `{${text}}`;
}

function glimpse(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, PREVIEW_CHARACTERS));
  if (!isHolder(value)) return String(value);
  return Array.isArray(value) ? "[…]" : "{…}";
}

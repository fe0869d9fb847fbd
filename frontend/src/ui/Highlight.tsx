import type { ReactNode } from "react";
import { findAll } from "../model/text";

/** Text with the search's matches marked. */
export function Highlight({ text, query = "" }: { text: string; query?: string }) {
  const parts: ReactNode[] = [];
  let done = 0;
  for (const [from, to] of findAll(text, query)) {
    parts.push(text.slice(done, from), <mark key={from}>{text.slice(from, to)}</mark>);
    done = to;
  }
  return parts.length ? [...parts, text.slice(done)] : text;
}

import Anser from "anser";
import { type CSSProperties, useMemo } from "react";
import { Highlight } from "./Highlight";

const ESCAPE = "\x1b";
/** Window titles, links, choices of character set and private modes, which colour nothing. */
const NOT_COLOUR = new RegExp(`${ESCAPE}(?:\\][^\x07${ESCAPE}]{0,2000}(?:\x07|${ESCAPE}\\\\)|[()][0-9A-B]|[=>])`, "g");

export const hasEscapes = (text: string): boolean => text.includes(ESCAPE);

function styleOf({ fg, bg, decorations }: Anser.AnserJsonEntry): CSSProperties {
  // The hue is the program's and the lightness is the theme's, so that every colour can be read.
  const legible = (lightness: number) => `oklch(from rgb(${fg}) ${lightness} min(c, 0.17) h)`;
  return {
    color: fg ? `light-dark(${legible(0.46)}, ${legible(0.8)})` : undefined,
    background: bg ? `rgba(${bg}, 0.16)` : undefined,
    fontWeight: decorations.includes("bold") ? 600 : undefined,
    fontStyle: decorations.includes("italic") ? "italic" : undefined,
    textDecoration: decorations.includes("underline") ? "underline" : undefined,
  };
}

/** Text as a terminal would colour it. */
export function Terminal({ text, query = "", className }: { text: string; query?: string; className?: string }) {
  const runs = useMemo(
    () => (hasEscapes(text) ? Anser.ansiToJson(text.replace(NOT_COLOUR, ""), { remove_empty: true }) : null),
    [text],
  );
  return (
    <pre className={className}>
      {runs?.map((run, at) => (
        <span key={at} style={styleOf(run)}>
          <Highlight text={run.content} query={query} />
        </span>
      )) ?? <Highlight text={text} query={query} />}
    </pre>
  );
}

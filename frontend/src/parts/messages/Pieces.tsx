/** The content of messages and tool calls. Long text starts as an excerpt. */
import { ChevronDown, ChevronUp, Paperclip } from "lucide-react";
import { createContext, type ReactNode, useContext, useMemo, useState } from "react";
import { formatCount, plural } from "../../model/format";
import { holds } from "../../model/text";
import { classes } from "../../ui/Button";
import { CodeBlock } from "../../ui/CodeBlock";
import { hasEscapes, Terminal } from "../../ui/Terminal";
import { Media } from "../attachments/Attachments";
import { LONGEST_MARKDOWN, looksLikeJson, Markdown, SafeLink } from "./Markdown";
import type { Piece } from "./types";

/** How the reader wants text shown. */
export const Reading = createContext({ plain: false, query: "", brief: false });

const CHARACTERS_PER_LINE = 130;
const SPARE_LINES = 3;

/** The start of a text that has clearly more than `lines`, once long ones are wrapped. */
function excerptOf(text: string, lines: number): string {
  const firstLines = (most: number) =>
    text
      .slice(0, most * CHARACTERS_PER_LINE)
      .split("\n", most)
      .join("\n");
  if (firstLines(lines + SPARE_LINES).length === text.length) return text;
  const start = firstLines(lines);
  return (text[start.length] === "\n" ? start : start.replace(/\s\S{1,30}$/, "")).trimEnd();
}

function Excerpt({ piece, lines, children }: { piece: Piece; lines: number; children(text: string): ReactNode }) {
  const { query } = useContext(Reading);
  const [chosen, choose] = useState<boolean | null>(null);
  const text = piece.text.replace(/^(\s*\n)?/, "").trimEnd();
  const excerpt = excerptOf(text, lines);
  const hidden = text.slice(excerpt.length);
  const whole = !hidden || (chosen ?? (holds(text, query) && !holds(excerpt, query)));
  const moreLines = hidden.trimStart().split("\n").length;
  return (
    <div className={classes("excerpt", !whole && "cut")}>
      {children(whole ? text : /^[ \t]*\r?\n/.test(hidden) ? excerpt : `${excerpt} …`)}
      {whole && piece.omitted > 0 && (
        <p className="muted">{formatCount(piece.omitted)} more characters are in the inspector’s payload.</p>
      )}
      {hidden && (
        <button type="button" className="more" aria-expanded={whole} onClick={() => choose(!whole)}>
          {whole ? <ChevronUp /> : <ChevronDown />}
          {whole
            ? "Show less"
            : moreLines * CHARACTERS_PER_LINE > hidden.length
              ? plural(moreLines, "more line")
              : plural(hidden.length, "more character")}
        </button>
      )}
    </div>
  );
}

/** The key of the node whose content is being drawn, which is how a file beside a trajectory is found. */
export const Holder = createContext("");

function Medium({ piece: { text, name, omitted } }: { piece: Piece }) {
  const nodeKey = useContext(Holder);
  const type = /image|audio/.exec(name ?? "")?.[0];
  const value = useMemo(() => ({ type, source: { media_type: name, path: text } }), [type, name, text]);
  if (type && text) return <Media value={value} nodeKey={nodeKey} />;
  const where = text.startsWith("data:") ? "" : text;
  return (
    <p className="enclosure muted">
      <Paperclip /> {name} {where && <SafeLink href={where}>{where.slice(0, 200)}</SafeLink>}
      {omitted > 0 && "(too large to show here: see the inspector)"}
    </p>
  );
}

function Prose({ text }: { text: string }) {
  const { plain, query } = useContext(Reading);
  if (plain || hasEscapes(text) || text.length > LONGEST_MARKDOWN) return <Terminal text={text} query={query} />;
  return looksLikeJson(text) ? (
    <CodeBlock code={text} language="json" query={query} />
  ) : (
    <Markdown text={text} query={query} />
  );
}

/** What somebody said. */
export function Speech({ pieces, lines }: { pieces: Piece[]; lines: number }) {
  return pieces.map((piece, at) => {
    if (piece.type === "media") return <Medium key={at} piece={piece} />;
    if (piece.type === "json" || piece.name !== null) return <Fields key={at} pieces={[piece]} />;
    const thought = piece.type === "reasoning";
    return (
      <div key={at} className={classes(thought && "reasoning")}>
        {thought && <span className="label">Reasoning{!piece.text && " (not disclosed)"}</span>}
        <Excerpt piece={piece} lines={thought ? 4 : lines}>
          {(text) => <Prose text={text} />}
        </Excerpt>
      </div>
    );
  });
}

function languageOf({ type, name, text }: Piece): string | undefined {
  if (hasEscapes(text)) return undefined;
  if (type === "json" || looksLikeJson(text)) return "json";
  if (/^(command|cmd|script|keystrokes)$/.test(name ?? "")) return "bash";
  if (/^@@ -\d/m.test(text)) return "diff";
  if (/^(from \S+ import |import \w+[\w, .]*$|\s*def \w+\(|print\()/m.test(text.slice(0, 1000))) return "python";
  return undefined;
}

function Value({ piece }: { piece: Piece }) {
  const { query, plain } = useContext(Reading);
  const language = plain ? undefined : languageOf(piece);
  if (piece.type === "media") return <Medium piece={piece} />;
  if (!piece.text.trim()) return <span className="muted">(empty)</span>;
  return (
    <Excerpt piece={piece} lines={7}>
      {(text) =>
        language ? <CodeBlock code={text} language={language} query={query} /> : <Terminal text={text} query={query} />
      }
    </Excerpt>
  );
}

export const isShort = ({ text, type }: Piece): boolean =>
  type !== "media" && text.length <= 70 && !text.trim().includes("\n");

/** Arguments or a result. Short fields share a line. */
export function Fields({ pieces }: { pieces: Piece[] }) {
  const { query } = useContext(Reading);
  return (
    <div className="fields">
      {pieces.map((piece, at) => (
        <div key={at} className={classes("field", !isShort(piece) && "long")}>
          {piece.name !== null && piece.type !== "media" && <span className="field-name">{piece.name}:</span>}
          {isShort(piece) && piece.text.trim() ? (
            <Terminal text={piece.text.trim()} query={query} />
          ) : (
            <Value piece={piece} />
          )}
        </div>
      ))}
    </div>
  );
}

import "./Messages.css";
import { ChevronDown, CornerDownRight, Settings2, Sparkles, User } from "lucide-react";
import { type ReactNode, useContext, useState } from "react";
import { displayName, plural } from "../../model/format";
import { Badge } from "../../ui/Badge";
import { CopyButton, classes } from "../../ui/Button";
import { Highlight } from "../../ui/Highlight";
import { NodeIcon } from "../../ui/NodeIcon";
import { Terminal } from "../../ui/Terminal";
import { Fields, isShort, Reading, Speech } from "./Pieces";
import type { Piece, Said, ToolBlock } from "./types";

const LATEST_MESSAGES = 6;

const ROLES = new Map([
  ["system", { Icon: Settings2, lines: 3 }],
  ["assistant", { Icon: Sparkles, lines: 40 }],
]);

export function CopyText({ pieces }: { pieces: Piece[] }) {
  const texts = pieces.filter((piece) => piece.type === "text").map((piece) => piece.text);
  return texts.length > 0 && <CopyButton className="on-hover" label="Copy the text" text={() => texts.join("\n\n")} />;
}

export function RoleName({ of: role }: { of: string }) {
  const Icon = ROLES.get(role)?.Icon ?? User;
  return (
    <>
      <Icon />
      <strong className="role">{role}</strong>
    </>
  );
}

/** `head` takes the place of the role's name. */
export function Message({ said: { role, pieces, tools }, head }: { said: Said; head?: ReactNode }) {
  return (
    <>
      {(pieces.length > 0 || head) && (
        <div className="said" data-role={role}>
          <div className="said-head">
            {head ?? <RoleName of={role} />}
            <CopyText pieces={pieces} />
          </div>
          <Speech pieces={pieces} lines={ROLES.get(role)?.lines ?? 14} />
        </div>
      )}
      {tools.map((tool, at) => (
        <Tool key={at} tool={tool} />
      ))}
    </>
  );
}

/** A resumed session brings all of its history in one request, so only the end of a long one is drawn at first. */
export function MessageList({ messages }: { messages: Said[] }) {
  const [most, setMost] = useState(LATEST_MESSAGES);
  const hidden = messages.length > most + 2 ? messages.length - most : 0;
  return (
    <>
      {hidden > 0 && (
        <button type="button" className="more" onClick={() => setMost(most + 50)}>
          <ChevronDown /> {plural(hidden, "earlier message")}
        </button>
      )}
      {messages.slice(hidden).map((said, at) => (
        <Message key={hidden + at} said={said} />
      ))}
    </>
  );
}

export function ErrorText({ text }: { text: string | null | undefined }) {
  const { query } = useContext(Reading);
  return text ? <Terminal className="error-text" text={text.slice(0, 2000)} query={query} /> : null;
}

/** The arguments on one line, unless they are long enough to be shown beneath. */
function useGist(tool: ToolBlock): string {
  const { brief } = useContext(Reading);
  return brief || (tool.arguments.every(isShort) && tool.summary.length <= 70) ? tool.summary : "";
}

export function ToolName({ tool }: { tool: ToolBlock }) {
  const gist = useGist(tool);
  const { query } = useContext(Reading);
  return (
    <>
      <NodeIcon kind="scope" category="tool" />
      <strong className="truncate name">
        <Highlight text={displayName(tool.name ?? "Result")} query={query} />
      </strong>
      <span className="truncate muted gist">
        <Highlight text={gist} query={query} />
      </span>
    </>
  );
}

interface ToolProps {
  tool: ToolBlock;
  head?: ReactNode;
  error?: string | null;
  /** What to say if there is no result. */
  waiting?: string | null;
}

export function Tool({ tool, head, error, waiting = null }: ToolProps) {
  const { brief } = useContext(Reading);
  const inHead = useGist(tool) !== "";
  return (
    <div className={classes("tool-use", (tool.failed || !!error) && "failed")}>
      <div className="tool-head">
        {head ?? (
          <>
            <ToolName tool={tool} />
            {tool.failed && <Badge tone="error">error</Badge>}
          </>
        )}
      </div>
      {!brief && !inHead && tool.arguments.length > 0 && <Fields pieces={tool.arguments} />}
      {!brief && (tool.result || (waiting && !error)) && (
        <div className="tool-result">
          <CornerDownRight aria-label="Result" />
          {tool.result?.length ? (
            <Fields pieces={tool.result} />
          ) : (
            <span className="muted">{tool.result ? "(empty)" : waiting}</span>
          )}
        </div>
      )}
      <ErrorText text={error} />
    </div>
  );
}

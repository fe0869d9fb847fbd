import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, type ReactNode, useContext } from "react";
import {
  displayName,
  formatCost,
  formatCount,
  formatDuration,
  formatOffset,
  formatTokens,
  plural,
} from "../../model/format";
import type { NodeIndex, Tree } from "../../model/tree";
import { CopyText, ErrorText, Message, MessageList, RoleName, Tool, ToolName } from "../../parts/messages/Messages";
import { Holder, Reading, Speech } from "../../parts/messages/Pieces";
import type { Entry } from "../../parts/messages/types";
import type { Explorer } from "../../trace/context";
import { Badge, FlagBadges, SeverityBadge, StatusBadge } from "../../ui/Badge";
import { classes } from "../../ui/Button";
import { Highlight } from "../../ui/Highlight";
import { NodeIcon } from "../../ui/NodeIcon";
import type { Row } from "./rows";

const DEEPEST_INDENT = 6;

interface Props extends Row, Pick<Explorer, "tree" | "zero" | "select"> {
  entry: Entry | undefined;
  /** The tree changes in place: this tells when the node has. */
  changed: number;
  selected: boolean;
  hit: boolean;
  onToggle(key: string, open: boolean): void;
}

function CallUsage({ tree, node, estimate }: { tree: Tree; node: NodeIndex; estimate?: number | null }) {
  const usage = tree.usage(node);
  if (!usage) return null;
  const cached = usage.cached_tokens ? ` (${formatTokens(usage.cached_tokens)} cached)` : "";
  return (
    <>
      <span className="number muted usage">
        {formatTokens(usage.input_tokens)} in{cached} · {formatTokens(usage.output_tokens)} out
      </span>
      {usage.cost_usd !== null && <span className="number muted">{formatCost(usage.cost_usd)}</span>}
      {estimate != null && (
        <span className="number muted" title="Estimated from list prices: the producer reported no cost">
          ≈ {formatCost(estimate)} est.
        </span>
      )}
    </>
  );
}

/** The line that stands for a node, and selects it. */
function Head({ of: props, children }: { of: Props; children: ReactNode }) {
  const { tree, node, zero, select, selected, entry } = props;
  const [status, severity] = [tree.status(node), tree.severity(node)];
  const [offset, duration] = [tree.start[node] - zero, tree.end[node] - tree.start[node]];
  return (
    <button
      type="button"
      className="entry-head"
      aria-current={selected}
      onClick={(event) => select(tree.keys[node], { second: event.shiftKey })}
    >
      {children}
      <span className="spacer" />
      {severity && <SeverityBadge severity={severity} />}
      {(status === "error" || status === "open") && <StatusBadge status={status} />}
      <FlagBadges flags={tree.flags(node)} />
      <CallUsage tree={tree} node={node} estimate={entry?.estimated_cost_usd} />
      {!Number.isNaN(duration) && <span className="number muted">{formatDuration(duration)}</span>}
      {!Number.isNaN(offset) && <span className="number muted offset">{formatOffset(offset)}</span>}
    </button>
  );
}

function Named({ of: { tree, node }, summary }: { of: Props; summary?: string }) {
  const { query } = useContext(Reading);
  return (
    <>
      <NodeIcon kind={tree.kind(node)} category={tree.category(node)} />
      <span className="truncate name">
        <Highlight text={displayName(tree.name(node))} query={query} />
      </span>
      <span className="truncate muted gist">
        <Highlight text={summary ?? ""} query={query} />
      </span>
    </>
  );
}

function LooseTools({ entry }: { entry: Entry | undefined }) {
  return entry?.tools.map((tool, at) => !tool.scope && <Tool key={at} tool={tool} waiting="No result is recorded." />);
}

function Call(props: Props) {
  const { tree, node, entry } = props;
  return (
    <>
      {entry && <MessageList messages={entry.messages} />}
      <div className="said" data-role="assistant">
        <div className="said-head">
          <Head of={props}>
            <RoleName of="assistant" />
            <span className="truncate muted gist">{tree.model(node) ?? displayName(tree.name(node))}</span>
          </Head>
          {entry && <CopyText pieces={entry.reply} />}
        </div>
        {entry ? <Speech pieces={entry.reply} lines={40} /> : <div className="placeholder" />}
        <ErrorText text={entry?.error} />{" "}
      </div>{" "}
      {!props.hasTools && <LooseTools entry={entry} />}
    </>
  );
}

function Fold({
  of: { tree, node, open = false, onToggle },
  what,
  children,
}: {
  of: Props;
  what: string;
  children?: ReactNode;
}) {
  return (
    <button
      type="button"
      className={children ? "entry-head" : "fold"}
      aria-expanded={open}
      aria-label={children ? undefined : `${open ? "Fold" : "Unfold"} ${what}`}
      onClick={() => onToggle(tree.keys[node], !open)}
    >
      {open ? <ChevronDown /> : <ChevronRight />}
      {children}
    </button>
  );
}

function Content(props: Props) {
  const { type, tree, node, entry, count = 0, errors, open } = props;
  const name = displayName(tree.name(node));
  switch (type) {
    case "call":
      return <Call {...props} />;
    case "results":
      return <LooseTools entry={entry} />;
    case "tool": {
      const tool = entry?.tools[0] ?? { name, summary: "", arguments: [], result: null, failed: false, scope: null };
      const head = (
        <Head of={props}>
          <ToolName tool={tool} />
        </Head>
      );
      const waiting = !entry ? "…" : tree.status(node) === "open" ? "No result yet." : "No result is recorded.";
      return <Tool tool={tool} head={head} error={entry?.error} waiting={waiting} />;
    }
    case "message": {
      if (entry?.repeated && !entry.tools.length && !props.selected) return null;
      const said = entry?.messages[0] ?? { role: tree.role(node) ?? "user", pieces: [], tools: [] };
      const head = (
        <Head of={props}>
          <RoleName of={said.role} />
          {entry && said.pieces.length === 0 && (
            <span className="muted">{entry.repeated ? "(repeats the one before)" : "(empty)"}</span>
          )}
        </Head>
      );
      return (
        <>
          <Message said={said} head={head} />
          <LooseTools entry={entry} />
        </>
      );
    }
    case "marks":
      return (
        <Fold of={props} what={name}>
          <Named of={props} summary={`× ${formatCount(props.marks?.length)}`} />
        </Fold>
      );
    default: {
      const agentSummary = `sub-agent, ${plural(count, "call")}`;
      const summary = type === "agent" ? agentSummary : type === "top" || entry?.messages.length ? "" : entry?.summary;
      return (
        <>
          <div className="entry-line">
            {type === "agent" && <Fold of={props} what={name} />}
            <Head of={props}>
              <Named of={props} summary={summary} />
              {!!errors && <Badge tone="error">{plural(errors, "error")} within</Badge>}
            </Head>
          </div>
          {entry && open !== false && <MessageList messages={entry.messages} />}
          <ErrorText text={entry?.error} />
        </>
      );
    }
  }
}

export const EntryRow = memo((props: Props) => {
  const { type, tree, node, depth, selected, hit } = props;
  const copied = tree.flags(node).includes("copied");
  return (
    <li
      className={classes("entry", selected && "selected", hit && "hit", copied && "copied", depth > 0 && "nested")}
      style={{ marginLeft: 18 * Math.min(depth, DEEPEST_INDENT) }}
      data-type={type}
      data-node={tree.keys[node]}
    >
      <Holder value={tree.keys[node]}>
        <Content {...props} />
      </Holder>
    </li>
  );
});

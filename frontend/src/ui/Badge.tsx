import { Check, CircleDashed, LoaderCircle, type LucideIcon, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Severity, Status, TraceStatus } from "../api/types";

export type Tone = "plain" | "ok" | "warn" | "error" | "accent";

export function Badge({ tone = "plain", title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const STATUSES: Record<Status | TraceStatus, [Tone, LucideIcon | null, string?]> = {
  running: ["accent", LoaderCircle],
  open: ["accent", CircleDashed, "No end has arrived"],
  incomplete: ["warn", CircleDashed, "Scopes are still open, and the producer is gone or silent"],
  error: ["error", X],
  ok: ["ok", Check],
  unset: ["plain", null, "The producer gave no status"],
};

export function StatusBadge({ status }: { status: Status | TraceStatus }) {
  const [tone, Icon, meaning] = STATUSES[status];
  return (
    <Badge tone={tone} title={meaning}>
      {Icon && <Icon className={status === "running" ? "spin" : undefined} />}
      {status}
    </Badge>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }) {
  const tone = severity === "warn" ? "warn" : severity === "error" || severity === "fatal" ? "error" : "plain";
  return <Badge tone={tone}>{severity}</Badge>;
}

export const FLAG_MEANINGS: Record<string, string> = {
  late: "Stamped after its parent ended",
  early: "Stamped before its parent started",
  orphan: "Its parent is null, or has not been seen",
  missing_start: "Only its end has arrived",
  inferred: "Known only because other nodes name it as their parent",
  cycle: "Its chain of parents loops",
  copied: "Replayed history, left out of the totals",
};

export function FlagBadges({ flags }: { flags: readonly string[] }) {
  return flags.map((flag) => (
    <Badge key={flag} tone={flag === "copied" || flag === "inferred" ? "plain" : "warn"} title={FLAG_MEANINGS[flag]}>
      {flag.replace("_", " ")}
    </Badge>
  ));
}

import "./NodeIcon.css";
import { Bot, Box, Database, Diamond, type LucideIcon, MessageSquare, Shield, Sparkles, Wrench } from "lucide-react";
import { memo } from "react";
import type { Kind } from "../api/types";

/** The families of categories that have a colour (`--color-<hue>`) and a shape of their own. */
export type Hue = "agent" | "llm" | "tool" | "retriever" | "guardrail" | "other" | "mark" | "message";

const HUES = new Map<string | null, Hue>([
  ["agent", "agent"],
  ["llm", "llm"],
  ["tool", "tool"],
  ["retriever", "retriever"],
  ["embedder", "retriever"],
  ["reranker", "retriever"],
  ["guardrail", "guardrail"],
  ["evaluator", "guardrail"],
]);

const ICONS: Record<Hue, LucideIcon> = {
  agent: Bot,
  llm: Sparkles,
  tool: Wrench,
  retriever: Database,
  guardrail: Shield,
  other: Box,
  mark: Diamond,
  message: MessageSquare,
};

export function hueOf(kind: Kind, category: string | null): Hue {
  return kind === "scope" ? (HUES.get(category) ?? "other") : kind;
}

export const NodeIcon = memo(function NodeIcon({ kind, category = null }: { kind: Kind; category?: string | null }) {
  const hue = hueOf(kind, category);
  const Icon = ICONS[hue];
  return <Icon className="node-icon" data-hue={hue} />;
});

/** How a cost reads: an estimate is always marked, and a total that lacks some calls says so. */
import type { Usage } from "../api/types";
import { formatCost, plural, UNKNOWN } from "./format";
import { plus } from "./usage";

/** What some calls used, and how many of them that lacks. A trace has these fields. */
export interface Spending {
  usage: Usage;
  unpriced_call_count?: number;
  unmetered_call_count?: number;
}

/** Reported and estimated together. */
export const totalCost = (usage: Usage): number | null => plus(usage.cost_usd, usage.estimated_cost_usd);

export const approximately = (text: string, isEstimate: boolean): string => (isEstimate ? `≈ ${text}` : text);

/** Text in which no line breaks between "≈" and its figure. */
export const withEstimatesUnbroken = (text: string): string => text.replaceAll("≈ ", "≈\u00a0");

/** "$0.12", "≈ $0.12" if any of it is an estimate, and "≈ $0.12+" if it lacks some calls. */
export function costText({ usage, unpriced_call_count }: Spending): string {
  const dollars = totalCost(usage);
  if (dollars === null) return UNKNOWN;
  return approximately(formatCost(dollars), usage.estimated_cost_usd !== null) + (unpriced_call_count ? "+" : "");
}

/** What `costText` is made of. Empty for a cost that is all reported. */
export function costNote({ usage, unpriced_call_count }: Spending): string {
  const { cost_usd: reported, estimated_cost_usd: estimated } = usage;
  const isMixed = reported !== null && estimated !== null;
  return [
    isMixed && `${formatCost(reported)} reported`,
    estimated !== null && `${isMixed ? `≈ ${formatCost(estimated)} ` : ""}estimated from list prices`,
    unpriced_call_count && `${plural(unpriced_call_count, "call")} with no known cost`,
  ]
    .filter(Boolean)
    .join(", ");
}

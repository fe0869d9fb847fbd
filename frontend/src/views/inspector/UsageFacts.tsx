import type { Usage } from "../../api/types";
import { costNote, costText, type Spending, totalCost } from "../../model/cost";
import { formatCost, formatCount, plural, totalTokens } from "../../model/format";
import { statedApart } from "../../model/totals";
import { Fact } from "../../ui/Fact";

interface Props {
  spending: Spending;
  stated?: Usage | null;
}

const count = (amount: number | null) => (amount === null ? null : formatCount(amount));
const part = (amount: number | null, what: string) => (amount ? `${formatCount(amount)} ${what}` : "");

/** Tokens and cost. Where the file states another total than its calls add up to, both are shown. */
export function UsageFacts({ spending, stated }: Props) {
  const { usage, unmetered_call_count: unmetered } = spending;
  const figure = (name: string, field: keyof Usage, text = count(usage[field]), note = "") => {
    const claim = statedApart(stated, usage, field);
    const format = field === "cost_usd" ? formatCost : formatCount;
    return (
      <Fact name={name}>
        {(text !== null || claim !== null) && (
          <>
            {text}
            {claim !== null && text !== null && " summed, "}
            {claim !== null && <span className="inspector-stated">{format(claim)} stated by the file</span>}
            {text !== null && note && <span className="muted"> ({note})</span>}
          </>
        )}
      </Fact>
    );
  };
  const isSplit = usage.cache_read_tokens !== null || usage.cache_write_tokens !== null;
  const lacking = unmetered && totalTokens(usage) !== null ? `${plural(unmetered, "call")} with no counts` : "";
  return (
    <>
      {figure("Tokens in", "input_tokens", count(usage.input_tokens), lacking)}
      {(!isSplit || statedApart(stated, usage, "cached_tokens") !== null) && figure("Cached", "cached_tokens")}
      {!!usage.cache_read_tokens && figure("Cache reads", "cache_read_tokens")}
      {!!usage.cache_write_tokens &&
        figure("Cache writes", "cache_write_tokens", undefined, part(usage.cache_write_1h_tokens, "for an hour"))}
      {figure("Tokens out", "output_tokens", undefined, part(usage.reasoning_tokens, "reasoning"))}
      {figure("Cost", "cost_usd", totalCost(usage) === null ? null : costText(spending), costNote(spending))}
    </>
  );
}

/** Of one node: the calls that count in it. What it states itself stands beside them if it restates them. */
export function NodeUsageFacts({
  own,
  beneath,
  restates,
}: {
  own: Usage | null;
  beneath: Spending | null;
  restates: boolean;
}) {
  const spending = beneath ?? (own && { usage: own });
  return spending && <UsageFacts spending={spending} stated={restates ? own : null} />;
}

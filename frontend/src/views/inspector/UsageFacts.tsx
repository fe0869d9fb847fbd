import type { Usage } from "../../api/types";
import { formatCost, formatCount } from "../../model/format";
import { statedApart } from "../../model/totals";
import { Fact } from "../../ui/Fact";

const FIELDS = [
  ["input_tokens", "Tokens in", formatCount],
  ["cached_tokens", "Cached", formatCount],
  ["output_tokens", "Tokens out", formatCount],
  ["cost_usd", "Cost", formatCost],
] as const;

/** Tokens and cost. Where the file states another total than its calls add up to, both are shown. */
export function UsageFacts({ usage, stated }: { usage: Usage; stated?: Usage | null }) {
  return FIELDS.map(([field, name, format]) => {
    const claim = statedApart(stated, usage, field);
    return (
      <Fact key={field} name={name}>
        {claim === null ? (
          usage[field] != null && format(usage[field])
        ) : (
          <>
            {usage[field] != null && `${format(usage[field])} summed, `}
            <span className="inspector-stated">{format(claim)} stated by the file</span>
          </>
        )}
      </Fact>
    );
  });
}

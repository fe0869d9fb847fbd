import { costNote, costText, type Spending } from "../model/cost";
import { formatTokens, plural, totalTokens } from "../model/format";

export function Cost({ of }: { of: Spending }) {
  return <span title={costNote(of) || undefined}>{costText(of)}</span>;
}

/** In and out together, with a plus if that lacks some calls. */
export function Tokens({ of }: { of: Spending }) {
  const tokens = totalTokens(of.usage);
  const lacking = tokens === null ? 0 : of.unmetered_call_count;
  return (
    <span title={lacking ? `${plural(lacking, "call")} with no token counts` : undefined}>
      {formatTokens(tokens)}
      {lacking ? "+" : ""}
    </span>
  );
}

import type { Trace } from "../../../api/types";
import { formatScore } from "../../../model/format";
import { LabelBadge } from "../../../parts/annotations/LabelBadge";
import { changeQuery } from "../query";

const MOST_LABELS = 3;

const scoresText = ({ scores }: Trace) =>
  Object.entries(scores)
    .map(([name, value]) => `${name} ${formatScore(value)}`)
    .join(", ");

function Labels({ labels }: Pick<Trace, "labels">) {
  const rest = labels.slice(MOST_LABELS);
  return (
    <span className="label-row list-labels">
      {labels.slice(0, MOST_LABELS).map((label) => (
        <button
          key={label}
          type="button"
          className="label-row"
          aria-label={`Show only ${label}`}
          onClick={() => changeQuery({ label })}
        >
          <LabelBadge label={label} />
        </button>
      ))}
      {rest.length > 0 && (
        <span className="muted" title={rest.join("\n")}>
          +{rest.length}
        </span>
      )}
    </span>
  );
}

export const ANNOTATION_COLUMNS = [
  {
    id: "labels",
    title: "Labels",
    text: ({ labels }: Trace) => labels.join(", "),
    cell: ({ labels }: Trace) => <Labels labels={labels} />,
  },
  {
    id: "scores",
    title: "Scores",
    text: scoresText,
    cell: (trace: Trace) => (
      <span className="list-value truncate" title={scoresText(trace)}>
        {scoresText(trace)}
      </span>
    ),
  },
];

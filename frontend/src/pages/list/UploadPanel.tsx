import { X } from "lucide-react";
import type { ImportReport } from "../../api/types";
import { formatCount, plural } from "../../model/format";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/States";
import { useStore } from "../../ui/store";
import { describe, type UploadState, uploadState } from "./upload";

const MOST_PROBLEMS = 200;

function headingOf(state: UploadState): string {
  if (state.phase === "sending") return `${state.share < 1 ? "Uploading" : "Reading"} ${plural(state.count, "file")}…`;
  if (state.phase === "failed" || state.report.traces.length === 0) return "Nothing was imported";
  return `Imported ${plural(state.report.traces.length, "trace")}`;
}

/** The progress of an import, and then its report. It leaves the page beneath usable. */
export function UploadPanel() {
  const state = useStore(uploadState);
  if (!state) return null;
  return (
    <section className="upload-panel" aria-label="Import report">
      <div className="upload-head">
        <h2 aria-live="polite">{headingOf(state)}</h2>
        {state.phase !== "sending" ? (
          <Button variant="quiet" small icon={X} label="Close the report" onClick={() => uploadState.set(null)} />
        ) : (
          state.share < 1 && (
            <Button variant="quiet" small onClick={state.cancel}>
              Cancel
            </Button>
          )
        )}
      </div>
      {state.phase === "sending" && <progress aria-label="Upload" value={state.share < 1 ? state.share : undefined} />}
      {state.phase === "failed" && <Notice tone="error">{state.message}</Notice>}
      {state.phase === "done" && <Report report={state.report} />}
    </section>
  );
}

function Report({ report }: { report: ImportReport }) {
  const problems = report.problems.slice(0, MOST_PROBLEMS);
  const unlisted = report.problem_count - problems.length;
  return (
    <>
      {report.traces.length > 0 && <p className="muted">{describe(report)}.</p>}
      {problems.length > 0 && (
        <ul className="upload-problems" aria-label="Problems" tabIndex={0} data-scrolls>
          {problems.map(({ file, line, message }, index) => (
            <li key={index}>
              <Notice tone={report.traces.length > 0 ? "warn" : "error"}>
                {file && <b>{line ? `${file}, line ${line}` : file}</b>}
                {message}
              </Notice>
            </li>
          ))}
          {unlisted > 0 && <li className="muted">and {formatCount(unlisted)} more</li>}
        </ul>
      )}
    </>
  );
}

import type { ImportReport } from "../../../api/types";
import { formatCount, plural } from "../../../model/format";
import { Notice } from "../../../ui/States";
import { describe } from "./upload";

type Problems = ImportReport["problems"];

const SHOWN_OF_A_FILE = 3;

/** What was stored, what went wrong in which file, and what was passed over. */
export function UploadReport({ report }: { report: ImportReport }) {
  const { traces, problem_files: files, skipped, skipped_files } = report;
  const elsewhere = report.problem_count - files.reduce((sum, { count }) => sum + count, 0);
  return (
    <>
      {traces.length > 0 && <p className="muted">{describe(report)}.</p>}
      {files.length > 0 && (
        <ul className="upload-problems" aria-label="Problems" tabIndex={0} data-scrolls>
          {files.map(({ file, count }) => (
            <li key={file}>
              <Notice tone={traces.length > 0 ? "warn" : "error"}>
                <FileProblems file={file} count={count} listed={report.problems.filter((each) => each.file === file)} />
              </Notice>
            </li>
          ))}
          {elsewhere > 0 && <li className="muted">and {plural(elsewhere, "problem")} in other files</li>}
        </ul>
      )}
      {skipped > 0 && (
        <details className="upload-skipped">
          <summary>{plural(skipped, "file")} passed over</summary>
          <ul aria-label="Files passed over" tabIndex={0} data-scrolls>
            {skipped_files.map((file, index) => (
              <li key={index}>{file}</li>
            ))}
            {skipped > skipped_files.length && <li>and {formatCount(skipped - skipped_files.length)} more</li>}
          </ul>
        </details>
      )}
    </>
  );
}

function FileProblems({ file, count, listed }: { file: string | null; count: number; listed: Problems }) {
  const [first] = listed;
  if (count === 1 && first) {
    return (
      <>
        {file && <b>{first.line ? `${file}, line ${first.line}` : file}</b>}
        {first.message}
      </>
    );
  }
  return (
    <>
      <b>{file ? `${file}: ${plural(count, "problem")}` : plural(count, "problem")}</b>
      <Lines problems={listed.slice(0, SHOWN_OF_A_FILE)} />
      {count > SHOWN_OF_A_FILE && (
        <details>
          <summary>{formatCount(count - SHOWN_OF_A_FILE)} more</summary>
          <Lines problems={listed.slice(SHOWN_OF_A_FILE)} />
          {count > listed.length && <div>and {formatCount(count - listed.length)} that are not listed</div>}
        </details>
      )}
    </>
  );
}

function Lines({ problems }: { problems: Problems }) {
  return problems.map(({ line, message }, index) => (
    <div key={index}>{line ? `Line ${line}: ${message}` : message}</div>
  ));
}

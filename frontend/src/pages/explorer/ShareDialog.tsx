import "./ShareDialog.css";
import { FileDown, Globe } from "lucide-react";
import { type MouseEvent, useId, useState } from "react";
import { boot } from "../../api/boot";
import { getJson, messageOf, send } from "../../api/http";
import type { Schemas, Trace } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { formatAgo, formatDateTime } from "../../model/format";
import { useExplorer } from "../../trace/context";
import { download } from "../../trace/exports";
import { Badge } from "../../ui/Badge";
import { Button, CopyButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/States";
import { SecretNotice } from "./Findings";

type Share = Schemas["Share"];

const HOUR_MS = 3_600_000;
const LIFETIMES = { Never: 0, "In an hour": 1, "In a day": 24, "In 7 days": 7 * 24, "In 30 days": 30 * 24 };

/** `trace` is null where no public link can be made: on a session's page, and for those who may only read. */
export function ShareDialog({ trace, onClose }: { trace: Trace | null; onClose(): void }) {
  const { source, overview } = useExplorer();
  const [annotations, setAnnotations] = useState(false);
  const file = source.url("export", { format_name: "html", annotations: annotations || null });
  function save(event: MouseEvent) {
    event.preventDefault(); // a plain download could not warn of a file that is too large
    download(source, "html", { annotations });
  }
  const offer = file && (
    <a className="button" href={file} download onClick={save}>
      <FileDown />
      Download as one HTML file
    </a>
  );
  return (
    <Dialog title="Share" className="share" onClose={onClose}>
      <SecretNotice onLeave={onClose} />
      {boot.loopback && (
        <Notice tone="warn">
          <p>
            This server is on your own machine, so others cannot reach its links. Send them the trace as a file: it is
            this explorer, and opens with no server.
          </p>
          {offer}
        </Notice>
      )}
      <section>
        <h3>Link to this view</h3>
        <p className="muted">
          For {boot.team ? "members of the project" : "anyone who can reach this server"}. It opens on the same node,
          tab and time range.
        </p>
        <LinkField link={location.href} name="Link to this view" first />
      </section>
      {(trace || overview.annotations !== null) && (
        <label className="share-row">
          <input type="checkbox" checked={annotations} onChange={(event) => setAnnotations(event.target.checked)} />
          Include notes, labels and scores in {trace ? "the file and in new public links" : "the file"}
        </label>
      )}
      {trace && <PublicLinks trace={trace} annotations={annotations} />}
      {!boot.loopback && offer && (
        <section>
          <h3>As a file</h3>
          <p className="muted">This explorer with the trace inside. It opens with no server and no network.</p>
          <div>{offer}</div>
        </section>
      )}
    </Dialog>
  );
}

function LinkField({ link, name, first }: { link: string; name: string; first?: boolean }) {
  return (
    <div className="share-row">
      <input className="input mono" aria-label={name} value={link} readOnly onFocus={(e) => e.target.select()} />
      <CopyButton text={link} variant={first ? "primary" : undefined} data-autofocus={first}>
        Copy
      </CopyButton>
    </div>
  );
}

function PublicLinks({ trace, annotations }: { trace: Trace; annotations: boolean }) {
  const path = `/api/v1/traces/${trace.id}/shares`;
  const shares = useLoad(path, (signal) => getJson<{ results: Share[] }>(path, {}, { signal }));
  const [hours, setHours] = useState(0);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>(null);
  const expiry = useId();

  const change = async (work: () => Promise<unknown>) => {
    setBusy(true);
    setFailure(null);
    await work().catch(setFailure);
    setBusy(false);
    shares.reload();
  };
  const make = () =>
    send("POST", path, { expires: hours ? new Date(Date.now() + hours * HOUR_MS) : null, annotations });
  const error = failure ?? shares.error;

  return (
    <section>
      <h3>Public links</h3>
      <p className="muted">
        Anyone who has one can read this trace, with its prompts and payloads, and watch it live. It needs no login and
        reaches nothing else.
      </p>
      <div className="share-row">
        <label htmlFor={expiry}>Expires</label>
        <select id={expiry} className="input" value={hours} onChange={(event) => setHours(Number(event.target.value))}>
          {Object.entries(LIFETIMES).map(([title, value]) => (
            <option key={title} value={value}>
              {title}
            </option>
          ))}
        </select>
        <Button icon={Globe} disabled={busy} onClick={() => change(make)}>
          Make a public link
        </Button>
      </div>
      {error != null && <Notice tone="error">{messageOf(error)}</Notice>}
      {!!shares.data?.results.length && (
        <ul aria-label="Public links">
          {shares.data.results.map((share) => (
            <li key={share.id}>
              {!share.expired && <LinkField link={share.link + location.search} name="Public link" />}
              <div className="share-row">
                <Terms share={share} />
                <Button
                  variant="quiet"
                  className="danger"
                  small
                  disabled={busy}
                  onClick={() => change(() => send("DELETE", `${path}/${share.id}`))}
                >
                  {share.expired ? "Remove" : "Revoke"}
                </Button>
              </div>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Terms({ share }: { share: Share }) {
  const end = share.expires ? `${share.expired ? "expired" : "expires"} ${formatDateTime(share.expires)}` : "no expiry";
  return (
    <>
      <span className="muted spacer">
        Made {formatAgo(share.created)}
        {share.created_by && ` by ${share.created_by}`} · {end}
      </span>
      {share.annotations && (
        <Badge title="It shows notes, labels and scores with their authors, later ones too.">with notes</Badge>
      )}
      {!share.whole && (
        <Badge title="This trace has more than the link shows, such as a parent or top-level marks that came later.">
          a part only
        </Badge>
      )}
    </>
  );
}

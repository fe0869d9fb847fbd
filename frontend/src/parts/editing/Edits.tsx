import { type FormEvent, useId, useState } from "react";
import { boot, writableProjects } from "../../api/boot";
import { HttpError, messageOf, send } from "../../api/http";
import type { Trace } from "../../api/types";
import { displayName, plural } from "../../model/format";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/States";
import { toast } from "../../ui/Toast";

export type Edit = { rename: Trace } | { remove: readonly Trace[] };

export const canChange = (trace: Trace): boolean =>
  boot.can_write && (!boot.team || writableProjects.includes(trace.project));

export const amend = (trace: Trace, changes: { name?: string; pinned?: boolean }): Promise<Trace> =>
  send("PATCH", `/api/v1/traces/${trace.id}`, changes);

interface RenameProps {
  trace: Trace;
  onRenamed?(trace: Trace): void;
  onClose(): void;
}

export function RenameDialog({ trace, onRenamed, onClose }: RenameProps) {
  const form = useId();
  const [name, setName] = useState(trace.name.slice(0, 500));
  const [error, setError] = useState<unknown>();
  function submit(event: FormEvent) {
    event.preventDefault();
    amend(trace, { name }).then(onRenamed).then(onClose, setError);
  }
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form={form}>
        Rename
      </Button>
    </>
  );
  return (
    <Dialog title="Rename the trace" onClose={onClose} actions={actions}>
      <form id={form} className="list-rename" onSubmit={submit}>
        <input
          className="input"
          aria-label="Name"
          data-autofocus
          maxLength={500}
          value={name}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setName(event.target.value)}
        />
        <span className="muted">Leave it empty for the name that the run gave itself.</span>
      </form>
      {error !== undefined && <Notice tone="error">{messageOf(error)}</Notice>}
    </Dialog>
  );
}

interface DeleteProps {
  traces: readonly Trace[];
  onDeleted(trace: Trace): void;
  onClose(): void;
}

export function DeleteDialog({ traces, onDeleted, onClose }: DeleteProps) {
  const [busy, setBusy] = useState(false);
  const pinned = traces.filter((trace) => trace.pinned).length;
  const [only] = traces.length === 1 ? traces : [];

  async function remove() {
    setBusy(true);
    const failures: unknown[] = [];
    for (const trace of traces) {
      try {
        await send("DELETE", `/api/v1/traces/${trace.id}`);
      } catch (error) {
        if (!(error instanceof HttpError && error.status === 404)) {
          failures.push(error);
          continue;
        }
      }
      onDeleted(trace);
    }
    if (failures.length) toast(`${plural(failures.length, "trace")} not deleted. ${messageOf(failures[0])}`, "error");
    else toast(`Deleted ${plural(traces.length, "trace")}`);
    onClose();
  }

  const actions = (
    <>
      <Button data-autofocus onClick={onClose}>
        Cancel
      </Button>
      <Button variant="danger" disabled={busy} onClick={remove}>
        {busy ? "Deleting…" : "Delete"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Delete ${plural(traces.length, "trace")}?`} onClose={onClose} actions={actions}>
      {only && <b className="truncate">{displayName(only.name)}</b>}
      <p>The records are removed for good. Links work again only if the same run is imported again.</p>
      {pinned > 0 && <Notice tone="warn">This includes {plural(pinned, "pinned trace")}.</Notice>}
    </Dialog>
  );
}

import { useState } from "react";
import { messageOf, send, withQuery } from "../../../api/http";
import type { Schemas, Trace } from "../../../api/types";
import { formatCount, plural } from "../../../model/format";
import { LabelPicker } from "../../../parts/annotations/LabelPicker";
import { Dialog } from "../../../ui/Dialog";
import { Notice } from "../../../ui/States";
import { toast } from "../../../ui/Toast";
import { Choice } from "../Choice";
import type { Filters } from "../query";

interface Props {
  ticked: readonly Trace[];
  /** The whole selection, and how many runs it has. */
  filters: Filters;
  count: number;
  onClose(): void;
}

/** Puts a label on many runs, or takes it off them. */
export function LabelDialog({ ticked, filters, count, onClose }: Props) {
  const [action, setAction] = useState("add");
  const [extent, setExtent] = useState("ticked");
  const [failure, setFailure] = useState<unknown>(null);
  const held = ticked[0]?.labels.filter((label) => ticked.every(({ labels }) => labels.includes(label)));

  async function apply(name: string) {
    const [present, isAll] = [action === "add", extent === "all"];
    const body = { name, present, traces: isAll ? null : ticked.map(({ id }) => id) };
    const { changed } = await send<Schemas["Labelled"]>(
      "POST",
      withQuery("/api/ui/labels", isAll ? filters : {}),
      body,
    );
    toast(present ? `Added “${name}” to ${plural(changed, "run")}` : `Took “${name}” off ${plural(changed, "run")}`);
    onClose();
  }
  const extents = [
    ["ticked", `the ${formatCount(ticked.length)} selected`],
    ["all", `all ${formatCount(count)} of this list`],
  ] as const;
  return (
    <Dialog title="Label runs" onClose={onClose}>
      <div className="list-choosers">
        <Choice
          label="Action"
          value={action}
          options={[
            ["add", "add a label"],
            ["remove", "remove a label"],
          ]}
          onChange={setAction}
        />
        <Choice label="Runs" value={extent} options={extents} onChange={setExtent} />
      </div>
      <LabelPicker project={filters.project?.[0]} held={held} onPick={(label) => apply(label).catch(setFailure)} />
      {failure !== null && <Notice tone="error">{messageOf(failure)}</Notice>}
    </Dialog>
  );
}

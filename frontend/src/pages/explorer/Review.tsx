/** Annotating from the keyboard, and the run's labels beside the tabs. */
import { MessageSquareText, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { messageOf, withQuery } from "../../api/http";
import type { Trace } from "../../api/types";
import { formatCount, plural } from "../../model/format";
import { LabelBadge } from "../../parts/annotations/LabelBadge";
import { LabelPicker } from "../../parts/annotations/LabelPicker";
import {
  annotate,
  beginDraft,
  reviewing,
  useMayAnnotate,
  useNotePlace,
  withdraw,
} from "../../parts/annotations/writing";
import { lastList, nextInList } from "../../parts/frame/lastList";
import { AnnotationsContext, isNote, useAnnotations, useLoadedAnnotations } from "../../trace/annotations";
import { useExplorer, useTrace } from "../../trace/context";
import { useStep } from "../../trace/useNodeCommands";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { Dialog } from "../../ui/Dialog";
import { getParam, navigate } from "../../ui/router";
import { Notice } from "../../ui/States";
import { useStore } from "../../ui/store";
import { toast } from "../../ui/Toast";

const LABELS_SHOWN = 3;

export function WithAnnotations({ children }: { children: ReactNode }) {
  return <AnnotationsContext value={useLoadedAnnotations()}>{children}</AnnotationsContext>;
}

export function Review() {
  const { tree, select } = useExplorer();
  const trace = useTrace();
  const { all, notesOn } = useAnnotations();
  const [mayAnnotate, place, afterwards, stepTo] = [useMayAnnotate(), useNotePlace(), useStore(reviewing), useStep()];
  const notes = all.filter(isNote).length;
  const step = (direction: 1 | -1) => () =>
    stepTo(direction, (node) => notesOn.has(tree.keys[node])) || toast("There is no note on a step in view.");
  const group = "Review";
  useCommands([
    {
      group,
      title: "Label this run, and open the next of the list",
      keys: ["r"],
      disabled: !mayAnnotate || !trace,
      run: () => reviewing.set("go on"),
    },
    { group, title: "Add a note", keys: [";"], disabled: !mayAnnotate || !place, run: () => beginDraft(place ?? "") },
    { group, title: "Next note", keys: ["."], disabled: !notes, run: step(1) },
    { group, title: "Previous note", keys: [","], disabled: !notes, run: step(-1) },
  ]);
  useEffect(() => () => reviewing.set(null), []);
  const labels = trace?.labels ?? [];
  return (
    <>
      {labels.length > 0 && (
        <span className="label-row wide-only" title={labels.join("\n")}>
          {labels.slice(0, LABELS_SHOWN).map((label) => (
            <LabelBadge key={label} label={label} />
          ))}
          {labels.length > LABELS_SHOWN && <span className="muted">+{labels.length - LABELS_SHOWN}</span>}
        </span>
      )}
      {notes > 0 && (
        <Button
          variant="quiet"
          small
          icon={MessageSquareText}
          label={`Show ${plural(notes, "note")}`}
          onClick={() => select(null)}
        >
          {formatCount(notes)}
        </Button>
      )}
      {afterwards && trace && (
        <ReviewDialog trace={trace} stays={afterwards === "stay"} onClose={() => reviewing.set(null)} />
      )}
    </>
  );
}

function ReviewDialog({ trace, stays, onClose }: { trace: Trace; stays: boolean; onClose(): void }) {
  const labels = useAnnotations().all.filter(({ label }) => label);
  const { ids, next: more, href } = useStore(lastList);
  const [failure, setFailure] = useState<unknown>(null);
  const isBusy = useRef(false);
  const at = stays ? -1 : ids.indexOf(trace.id);

  async function give(label: string, stay: boolean) {
    if (isBusy.current) return;
    isBusy.current = true;
    try {
      await annotate(trace.id, { label });
      const goesOn = at >= 0 && !stay;
      const next = goesOn ? await nextInList(trace.id) : undefined;
      onClose();
      toast(`Labelled “${label}”.${goesOn && !next ? " That was the last run of the list." : ""}`);
      if (goesOn) navigate(next ? withQuery(`/t/${next}`, { tab: getParam("tab") }) : href);
    } catch (error) {
      setFailure(error);
    }
    isBusy.current = false;
  }
  const place = `${formatCount(at + 1)} of ${formatCount(ids.length)}${more ? "+" : ""}`;
  return (
    <Dialog title={at < 0 ? "Label this run" : `Label run ${place}`} className="review" onClose={onClose}>
      {labels.length > 0 && (
        <div className="label-row review-labels">
          {labels.map((each) => (
            <div key={each.id} className="label-row">
              <LabelBadge label={each.label ?? ""} />
              <Button
                variant="quiet"
                small
                icon={X}
                label={`Remove ${each.label}`}
                onClick={() => withdraw(each).catch(setFailure)}
              />
            </div>
          ))}
        </div>
      )}
      <LabelPicker project={trace.project} held={trace.labels} onPick={give} />
      {failure !== null && <Notice tone="error">{messageOf(failure)}</Notice>}
      {at >= 0 && (
        <p className="muted">
          <kbd>Enter</kbd> labels it and opens the next run. With <kbd>Shift</kbd>, you stay here.
        </p>
      )}
    </Dialog>
  );
}

import { X } from "lucide-react";
import { useMemo, useState } from "react";
import { useExplorer } from "../../trace/context";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/States";

/** What the reader should know before trusting the page: that it has ended, and what was odd about the files. */
export function Notices() {
  const { overview, connection } = useExplorer();
  const [dismissed, setDismissed] = useState<string[]>([]);
  const notes = useMemo(() => [...new Set(overview.traces.flatMap((trace) => trace.notes))], [overview]);
  const shown = notes.filter((note) => !dismissed.includes(note));
  return (
    <>
      {(connection === "gone" || connection === "forbidden") && (
        <div role="alert" className="workspace-notice">
          <Notice tone="warn">
            {connection === "gone" ? "This has been deleted, or its link has ended." : "You may no longer see this."}{" "}
            The page shows what it had loaded.
          </Notice>
        </div>
      )}
      {shown.length > 0 && (
        <div role="note" className="workspace-notice" data-scrolls>
          <Notice>
            {shown.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </Notice>
          <Button variant="quiet" small icon={X} label="Dismiss the notes" onClick={() => setDismissed(notes)} />
        </div>
      )}
    </>
  );
}

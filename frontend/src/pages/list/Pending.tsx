import { useState } from "react";
import { plural } from "../../model/format";
import { Notice } from "../../ui/States";

/** How far the analyser has got with the selected traces. The bar counts from the most that were seen waiting. */
export function Pending({ count }: { count: number }) {
  const [most, setMost] = useState(count);
  if (count > most || (count === 0 && most > 0)) setMost(count);
  if (count === 0) return null;
  return (
    <div role="status" className="list-pending">
      <Notice>
        Bringing {plural(count, "trace")} up to date. Figures here may still change; a trace that you open goes first.
        <progress aria-label="Traces brought up to date" max={most} value={count < most ? most - count : undefined} />
      </Notice>
    </div>
  );
}

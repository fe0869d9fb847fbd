import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

/** A line that unfolds. `open` holds until the reader chooses. What is folded is not drawn, and so not fetched. */
export function Disclosure({ head, open, children }: { head: ReactNode; open: boolean; children: ReactNode }) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <div className="disclosure">
      <button type="button" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        {head}
      </button>
      {isOpen && children}
    </div>
  );
}

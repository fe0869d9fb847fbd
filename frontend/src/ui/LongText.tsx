import "./code.css";
import { useMemo, useState } from "react";
import { formatCount } from "../model/format";
import { findAll } from "../model/text";
import { Button } from "./Button";
import { Highlight } from "./Highlight";

const FIRST_CHARACTERS = 3000;
const CONTEXT_CHARACTERS = 300;
/** Laying out more than this in one go would stall the page. */
const LARGEST_STEP = 200_000;

/** Plain text of any length, shown a piece at a time. If the search's first match lies further on, it starts there. */
export function LongText({ text, query = "" }: { text: string; query?: string }) {
  const [length, setLength] = useState(FIRST_CHARACTERS);
  const [fromStart, setFromStart] = useState(false);
  const match = useMemo(() => findAll(text, query, 1)[0], [text, query]);
  const from = match && match[1] > length && !fromStart ? Math.max(0, match[0] - CONTEXT_CHARACTERS) : 0;
  const left = text.length - from - length;
  return (
    <div className="long-text">
      {from > 0 && (
        <Button small onClick={() => setFromStart(true)}>
          Show from the start ({formatCount(from)} characters before)
        </Button>
      )}
      <pre>
        <Highlight text={text.slice(from, from + length)} query={query} />
      </pre>
      {left > 0 && (
        <Button small onClick={() => setLength(length + Math.min(length * 9, LARGEST_STEP))}>
          Show more ({formatCount(left)} characters left)
        </Button>
      )}
    </div>
  );
}

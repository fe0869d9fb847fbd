/** How notes show among the rows of the timeline and the conversation. */
import { MessageSquareText } from "lucide-react";
import { plural } from "../../model/format";
import type { NodeIndex, Tree } from "../../model/tree";
import { useAnnotations } from "../../trace/annotations";
import { Byline } from "./AnnotationCard";

const LONGEST_HINT = 600;

function Sign({ text, title }: { text: string; title?: string }) {
  return (
    <span className="badge note-sign" title={title}>
      <MessageSquareText aria-label="Note:" role="img" />
      <span className="truncate">{text}</span>
    </span>
  );
}

/** The first words of a node's note. */
export function NoteSign({ nodeKey }: { nodeKey: string }) {
  const notes = useAnnotations().notesOn.get(nodeKey);
  if (!notes) return null;
  const all = notes.map(({ author, text }) => `${author}: ${text}`).join("\n\n");
  const text = notes.length > 1 ? plural(notes.length, "note") : (notes[0].text ?? "").slice(0, 100);
  return <Sign text={text} title={all.slice(0, LONGEST_HINT)} />;
}

/** For a row that hides nodes: those beneath `node`, or a run of `marks`. */
export function HiddenNotes({ tree, node, marks }: { tree: Tree; node: NodeIndex; marks?: readonly NodeIndex[] }) {
  const { notesOn, notesBeneath } = useAnnotations();
  if (notesOn.size === 0) return null;
  const count = marks?.reduce((sum, mark) => sum + (notesOn.get(tree.keys[mark])?.length ?? 0), 0);
  const hidden = count ?? notesBeneath.get(node);
  return hidden ? <Sign text={`${hidden} inside`} title={`${plural(hidden, "note")} inside`} /> : null;
}

/** A node's notes in full. With `named`, each says what it is on, for a row that does not. */
export function InlineNotes({ nodeKey, named }: { nodeKey: string; named: boolean }) {
  return useAnnotations()
    .notesOn.get(nodeKey)
    ?.map((note) => (
      <div key={note.id} className="annotation note" role="note">
        <div className="annotation-line">
          <MessageSquareText />
          <Byline of={note} />
          {(named || !note.node) && <span className="muted truncate">· on {note.node_title ?? "the run"}</span>}
        </div>
        <p className="note-text">{note.text}</p>
      </div>
    ));
}

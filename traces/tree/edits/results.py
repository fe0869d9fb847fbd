"""What the result of an edit adds to its arguments: whether it took effect, and the lines that really changed."""

import re
from typing import Final

from traces.tree.conventions import text_at
from traces.tree.conversation.pairing import ToolUse
from traces.tree.edits.calls import Editing, editing_of
from traces.tree.edits.diffs import FileEdit, Hunk
from traces.tree.edits.patches import read_patch
from traces.tree.nodes import Json
from traces.tree.parts import content_parts, first_of, structured
from traces.tree.tools import failure_in, unwrapped

_REFUSAL: Final = re.compile(
    r"""\s*(?:<tool_use_error>|\[error\]|(?:error|failed|invalid|aborted|cannot|could\ not)\b(?![./]\w)
    | (?:apply_)?patch(?:\ verification)?:?\ (?:failed|rejected) | no\ replacement\ was\ performed
    | the\ user\ doesn't\ want\ to\ proceed | file\ has\ (?:not\ )?been\ (?:read|modified)
    | string\ to\ replace\ not\ found )""",
    re.VERBOSE | re.IGNORECASE,
)
"""How editing tools begin a result when they have changed nothing. ATIF and Codex have no flag for that."""
_CREATED: Final = "File created successfully"


def _said(use: ToolUse) -> Json:
    """The result, out of its wrapper, its content blocks and its JSON text."""
    value = unwrapped(use.result.value)[0] if use.result else None
    if isinstance(value, list) and (parts := content_parts(value)):
        value = parts[0].text
    return structured(value)


def has_failed(use: ToolUse) -> bool:
    """Only for an edit: any other tool may well print these words."""
    if use.result and (use.result.failed or failure_in(use.result.value)):
        return True
    if isinstance(said := _said(use), dict):
        if said.get("error") or said.get("success") is False or said.get("status") in ("failed", "error"):
            return True
        said = first_of(said, "output", "content", "result", "message")
    return isinstance(said, str) and bool(_REFUSAL.match(said))


def _recorded_hunks(use: ToolUse) -> list[Hunk]:
    """Claude Code records the hunks that it wrote, and some other tools return a unified diff."""
    hunks = []
    for holder in (use.details, _said(use)):
        for hunk in held if isinstance(held := first_of(holder, "structuredPatch"), list) else ():
            lines, old, new = (first_of(hunk, name) for name in ("lines", "oldStart", "newStart"))
            if isinstance(lines, list) and type(old) is int and type(new) is int:
                kept = [line for line in lines if isinstance(line, str) and line[:1] in ("+", "-", " ")]
                hunks.append(Hunk(kept, old, new))
        if not hunks and (diff := text_at(holder, "diff")) and len(edits := read_patch(diff)) == 1:
            hunks = edits[0].hunks
        if hunks:
            break
    return hunks


def _as_recorded(edit: FileEdit, use: ToolUse) -> FileEdit:
    said = _said(use)
    is_new = text_at(use.details, "type") == "create" or (isinstance(said, str) and said.startswith(_CREATED))
    if edit.action == "write" and is_new:
        return FileEdit(edit.path, "create", edit.hunks)
    if hunks := _recorded_hunks(use):
        return FileEdit(edit.path, "edit" if edit.action == "write" else edit.action, hunks, edit.moved_to)
    return edit


def edits_in(use: ToolUse) -> Editing | None:
    """What a use of a tool changed, or would have. None if it is no edit."""
    editing = editing_of(use.call.name, use.call.value)
    if editing and len(editing.edits) == 1:
        editing.edits[0] = _as_recorded(editing.edits[0], use)
    return editing

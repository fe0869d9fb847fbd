"""Text to look for in records."""

import re
from bisect import bisect_left

from traces.formats.forms import FORMS
from traces.formats.jsontext import is_plain
from traces.formats.records import Form, Record
from traces.tree.nodes import Json, Node, Payload
from traces.tree.readable import one_line

_PLAIN_RUN = re.compile(r"[a-z0-9 _.,:-]+")
_WORDS = re.compile(r"[a-z0-9_.-][a-z0-9 _.-]*")
_BACKSLASH = ord("\\")
_BEFORE_MATCH = 40
_AFTER_MATCH = 120


def texts_of(payload: Payload) -> list[str]:
    """Each name, string and number that a search looks through."""
    said = [payload.data, payload.input, payload.output, payload.error]
    # The names in `extra` are left out: one such as `propagation_root_uuid` is on every node of a run.
    about = [payload.metadata, payload.category_profile, payload.data_schema, payload.attributes]
    pending: list[Json] = [*said, *about, *payload.extra.values()]
    texts = []
    for item in pending:
        if type(item) is str:
            texts.append(item)
        elif type(item) is dict:
            texts += item
            pending += item.values()
        elif type(item) is list:
            pending += item
        elif item is not None:
            texts.append(str(item))
    return texts


class SearchTerm:
    def __init__(self, text: str) -> None:
        self.text = text.casefold()
        self.run: str = max(_PLAIN_RUN.findall(self.text), key=len, default="")
        """A part of the text that JSON writers never escape, so a plain body must hold it as it stands."""
        self._run = self.run.encode()
        # Anything else might be matched by JSON's own punctuation, or by the null of an absent field.
        self._is_words = bool(_WORDS.fullmatch(self.text)) and self.text not in "null"

    def in_text(self, text: str) -> bool:
        return self.text in text.casefold()

    def in_body(self, form: Form, body: bytes) -> bool | None:
        """Whether a record's payload holds the text, or None if only `in_record` can tell."""
        content = form.content(body) if form.content else None
        if content and (verdict := self._in_json(content, is_content=True)) is not False:
            return verdict
        return self._in_json(body, is_content=False)

    def _in_json(self, text: bytes, *, is_content: bool) -> bool | None:
        if not is_plain(text):
            return None if b"\\u" in text or self.run in text.decode().casefold() else False
        found = text.lower().find(self._run) if self.text.isascii() else -1
        if found < 0:
            return False
        return True if is_content and self._is_words and text[found - 1] != _BACKSLASH else None

    def in_record(self, record: Record) -> bool:
        return self.in_text("\ufffe".join(texts_of(FORMS[record.form].payload(record))))

    def snippet(self, node: Node, payload: Payload) -> str | None:
        """The words around the first match, on one line."""
        for text in (*texts_of(payload), node.name):
            if (found := text.casefold().find(self.text)) >= 0:
                # Folding can lengthen a text, so the match is found again by the length of what is before it.
                start = bisect_left(range(len(text)), found, key=lambda end: len(text[:end].casefold()))
                begin = max(0, start - _BEFORE_MATCH)
                return "…" * bool(begin) + one_line(text[begin:], _BEFORE_MATCH + len(self.text) + _AFTER_MATCH)
        return None

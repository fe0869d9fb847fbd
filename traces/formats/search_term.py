"""Text to look for in records."""

import re

from traces.formats.forms import FORMS
from traces.formats.jsontext import is_plain
from traces.formats.records import Form, Record
from traces.tree.nodes import Json

_PLAIN_RUN = re.compile(r"[a-z0-9 _.,:-]+")
_WORDS = re.compile(r"[a-z0-9_.-][a-z0-9 _.-]*")
_BACKSLASH = ord("\\")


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

    def in_value(self, value: Json) -> bool:
        """In any name, string or number within `value`."""
        pending, texts = [value], []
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
        return self.in_text("\ufffe".join(texts))

    def in_record(self, record: Record) -> bool:
        payload = FORMS[record.form].payload(record)
        said = [payload.data, payload.input, payload.output, payload.error]
        # The names in `extra` are left out: one such as `propagation_root_uuid` is on every node of a run.
        about = [payload.metadata, payload.category_profile, payload.data_schema, payload.attributes]
        return self.in_value([*said, *about, *payload.extra.values()])

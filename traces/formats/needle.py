"""Text to look for in records."""

import re

from traces.formats.forms import FORMS
from traces.formats.records import Record
from traces.tree.nodes import Json

_PLAIN_RUN = re.compile(r"[a-z0-9 _.,:-]+")


class Needle:
    def __init__(self, text: str) -> None:
        self.text = text.casefold()
        # JSON writers leave these characters alone, so a record of plain ASCII must hold this run as it stands.
        self._run = max(_PLAIN_RUN.findall(self.text), key=len, default="").encode()

    def in_text(self, text: str) -> bool:
        return self.text in text.casefold()

    def may_be_in(self, body: bytes) -> bool:
        """False only where the JSON text surely lacks the needle."""
        if b"\\u" in body:
            return True
        if body.isascii():
            return self.text.isascii() and self._run in body.lower()
        return self._run in body.decode(errors="replace").casefold().encode()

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
        return self.in_value(
            [payload.data, payload.input, payload.output, payload.metadata, payload.category_profile, payload.error]
        )

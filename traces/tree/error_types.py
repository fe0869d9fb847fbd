"""A short name for why a scope failed, the same for failures of one kind."""

import re
from typing import Final

from traces.tree.conventions import stated_error_type
from traces.tree.nodes import Payload
from traces.tree.readable import one_line

_LONGEST: Final = 80
_SEARCHED: Final = 2000
_RAISED: Final = re.compile(r"^((?:\w+\.)*[A-Z]\w*(?:Error|Exception))(?::|$)", re.MULTILINE)


def error_type(payload: Payload) -> str | None:
    """The type that the scope states, else the last exception that its error names, else its error's first line."""
    message = (payload.error or "").strip()[:_SEARCHED]
    named = stated_error_type(payload.metadata) or next(reversed(_RAISED.findall(message)), None)
    return one_line(named or message.partition("\n")[0], _LONGEST) or None

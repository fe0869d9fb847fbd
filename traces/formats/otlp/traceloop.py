"""The attributes of Traceloop's OpenLLMetry that are not GenAI's."""

from typing import Final

from traces.formats.otlp.decoding import Attributes, first_text, parsed
from traces.tree.nodes import Json

ASSOCIATED: Final = "traceloop.association.properties."
_CATEGORY_OF_KIND: Final = {"workflow": "function", "task": "function", "agent": "agent", "tool": "tool"}
_CATEGORY_OF_REQUEST: Final = {"chat": "llm", "completion": "llm", "embedding": "embedder", "rerank": "reranker"}
_CALLBACK_FIELDS: Final = {"input": ("inputs", "input_str"), "output": ("outputs", "output")}


def category_of(attributes: Attributes) -> str | None:
    request, kind = (first_text(attributes, name) or "" for name in ("llm.request.type", "traceloop.span.kind"))
    return _CATEGORY_OF_REQUEST.get(request) or _CATEGORY_OF_KIND.get(kind.lower())


def take_value(attributes: Attributes, side: str) -> Json:
    """A function's arguments or result. Where a wrapper says more than that, the attribute is left as well."""
    name = f"traceloop.entity.{side}"
    value = parsed(attributes.get(name))
    if type(value) is dict and value and value.keys() <= {"args", "kwargs"} and side == "input":
        value = value if value.get("args") else value.get("kwargs")
    elif type(value) is dict and "kwargs" in value:  # all that LangChain gave its callback
        return next((value[field] for field in _CALLBACK_FIELDS[side] if value.get(field) is not None), value)
    attributes.pop(name, None)
    return value

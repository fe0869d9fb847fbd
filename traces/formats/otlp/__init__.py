"""OTLP traces and logs. `requests` is the way in."""

from traces.formats.otlp.stored import LOG, PARENT, SPAN, SPAN_EVENT
from traces.formats.records import Form

FORMS: tuple[Form, ...] = (SPAN, SPAN_EVENT, LOG, PARENT)

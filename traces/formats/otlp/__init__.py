"""OTLP traces and logs."""

from traces.formats.records import Form

FORMS: tuple[Form, ...] = ()

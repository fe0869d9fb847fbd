"""ATIF, the trajectory format."""

from traces.formats.records import Form

FORMS: tuple[Form, ...] = ()

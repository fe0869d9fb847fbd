"""ATIF, the trajectory format."""

from traces.formats.atif import forms, harbor
from traces.formats.records import Form

FORMS: tuple[Form, ...] = (
    forms.HEADER,
    forms.STEP,
    forms.CALL,
    forms.INFERRED,
    forms.LINK,
    forms.ATTACHMENT,
    harbor.TRIAL,
)

"""What the analyser keeps of findings. `traces.store.findings` reads it."""

from django.db import models

from traces.models.traces import InProject


class KeptFindings(InProject):
    """Only a trace that has some has a row."""

    trace_id = models.BigIntegerField(primary_key=True)
    findings = models.TextField()
    """A JSON list."""

"""The private endpoints of the conversation, files, marks, metrics and comparison views."""

from collections.abc import Iterator

from traces.api.analysis.conversation import embedded_conversation
from traces.api.analysis.marks import mark_details, mark_rows
from traces.api.analysis.metrics import metric_page
from traces.api.analysis.threads import call_threads
from traces.store import reading
from traces.store.changed_files import changed_files
from traces.store.mark_fields import mark_fields
from traces.store.subjects import Subject


def embedded_responses(subject: Subject) -> Iterator[tuple[str, object]]:
    """What those views need in an exported file. An answer under a bare name serves for any parameters."""
    marks = reading.nodes(subject, kind="mark")
    yield from embedded_conversation(subject)
    yield "threads", call_threads(subject)
    yield "files", changed_files(subject)
    yield "marks", mark_rows(subject, marks)
    yield "marks/fields", mark_fields(subject)
    yield "metrics", metric_page(subject, 0, None)
    for key, presented in mark_details(subject, marks):
        if presented.presenter or presented.problem:
            yield f"presentation?key={key}", presented

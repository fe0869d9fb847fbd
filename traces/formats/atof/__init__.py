"""ATOF, the event format of NeMo Relay."""

from traces.formats.atof.events import ATOF
from traces.formats.atof.files import EventLines, EventObjects, is_event
from traces.formats.contract import AsLines, AsObjects, Format

FORMAT = Format(
    name="atof",
    title="ATOF",
    forms=(ATOF,),
    lines=AsLines(recognises=is_event, reader=EventLines),
    objects=AsObjects(reader=EventObjects, in_wrapper=rb'"atof_version"'),
    signature=rb'"(?:atof_version|scope_category)"\s*:|"kind"\s*:\s*"Scope',
    file_names=r"[^.].*\.atof\.jsonl?",
)

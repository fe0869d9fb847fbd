"""OTLP traces and logs. `requests` reads a request, and `files` finds them in files."""

from traces.formats.contract import AsObjects, AsStream, Format
from traces.formats.otlp.files import RequestObjects, read_protobuf
from traces.formats.otlp.requests import is_protobuf
from traces.formats.otlp.stored import LOG, PARENT, SPAN, SPAN_EVENT

FORMAT = Format(
    name="otlp",
    title="OTLP",
    forms=(SPAN, SPAN_EVENT, LOG, PARENT),
    objects=AsObjects(reader=RequestObjects),
    streams=(AsStream(recognises=is_protobuf, read=read_protobuf),),
    signature=rb'"resource_?(?:[sS]pans|[lL]ogs)"\s*:',
)

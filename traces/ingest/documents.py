"""Requests that hold one whole document: a trajectory, or a batch of spans or log records."""

import io
import zlib
from collections.abc import Callable
from contextlib import closing
from gzip import BadGzipFile, GzipFile
from typing import TypeVar

import zstandard
from django.conf import settings

from traces.formats.limits import Unreadable
from traces.ingest.asgi import Gone, Receive, Scope, Unsupported, header
from traces.ingest.committer import run_afresh
from traces.ingest.spool import Spool
from traces.store.threads import DatabaseThreads

Result = TypeVar("Result")

_READ_BYTES = 2**20
_OPENERS: dict[str, Callable[[bytes], io.BufferedIOBase | zstandard.ZstdDecompressionReader]] = {
    "gzip": lambda body: GzipFile(fileobj=io.BytesIO(body)),
    "zstd": lambda body: zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True),
}
# Apart from the committer's, so that a large document holds up no live run. Only one is in memory at a time.
_thread = DatabaseThreads("documents")


def _decoded(body: bytes, encoding: str) -> bytes:
    if encoding not in _OPENERS:
        return body
    decoded = io.BytesIO()
    try:
        with _OPENERS[encoding](body) as stream:
            while piece := stream.read(_READ_BYTES):
                if decoded.tell() + len(piece) > settings.LIMITS.document_bytes:
                    raise settings.LIMITS.past("document_bytes", "The size of the decompressed body")
                decoded.write(piece)
    except (BadGzipFile, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise Unreadable(f"The body is not valid {encoding}: {error}") from None
    return decoded.getvalue()


async def take_document(scope: Scope, receive: Receive, store: Callable[[bytes], Result]) -> Result:
    """Receive and decompress the body, and give it to `store` in a thread. Raises Gone or Unreadable."""
    encoding = header(scope, b"content-encoding").strip().lower()
    if encoding not in ("", "identity", *_OPENERS):
        raise Unsupported(f"The content encoding {encoding[:40]!a} is not read. Use gzip, zstd or none.")
    if int(header(scope, b"content-length") or 0) > settings.LIMITS.document_bytes:
        raise settings.LIMITS.past("document_bytes", "The size of the body")
    with closing(Spool(settings.LIMITS, "document_bytes", "The size of the body")) as body:
        more = True
        while more and not body.is_past_limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Gone
            body.add(message.get("body", b""))
            more = message.get("more_body", False)
        return await run_afresh(_thread, lambda: store(_decoded(body.read(), encoding)))

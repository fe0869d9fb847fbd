"""The one way in for files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from traces.formats.atof.lines import read_lines
from traces.formats.limits import Limits
from traces.formats.records import Finding
from traces.tree.identity import Source, source_of


@dataclass(frozen=True, kw_only=True)
class InputFile:
    name: str
    """Its path within the upload or the imported folder, with forward slashes."""
    open: Callable[[], IO[bytes]]
    """Gives a seekable stream from the start. The caller closes it."""
    named: bool = True
    """False for a file that was only found in a folder, which is passed over if it is no trace."""
    source: Source | None = None
    """Set for a followed path or a producer. Otherwise the content is the source."""


def read_files(files: Sequence[InputFile], limits: Limits) -> Iterator[Finding]:
    """All that the files hold."""
    for file in files:
        with file.open() as stream:
            source = file.source or source_of("content", hashlib.sha256(stream.read(2**20)).hexdigest())
            stream.seek(0)
            yield from read_lines(stream, source, limits, file.name)

"""Zip archives, read in place. Nothing is extracted, so a member's name is only ever a name."""

import posixpath
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import IO

from traces.formats.inputs import DAMAGE, Allowance, Content, InputFile
from traces.formats.limits import PastLimit, Unreadable
from traces.formats.records import Problem, Skipped
from traces.tree.identity import source_of

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_MOST_NESTED = 2
_ENCRYPTED = 1


def clean_path(name: str) -> str:
    """A name from outside as a relative path that leads nowhere above its start."""
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")


class Archives:
    """Replaces each zip among some files by its members, which can be read until `stack` is closed."""

    def __init__(self, allowance: Allowance, stack: ExitStack) -> None:
        self.allowance, self.limits, self.stack = allowance, allowance.limits, stack
        self.count = 0

    def expand(self, files: Iterable[InputFile], depth: int = 0) -> Iterator[InputFile | Problem | Skipped]:
        for file in files:
            try:
                archive = self._open(file, depth) if depth < _MOST_NESTED else None
                if archive is None:
                    yield file
                else:
                    yield from self._members(file, archive, depth)
            except Unreadable as error:
                yield Problem(file.name, None, str(error), isinstance(error, PastLimit))
                if self.allowance.is_spent:
                    return

    def _open(self, file: InputFile, depth: int) -> zipfile.ZipFile | None:
        with Content(file, self.allowance).open() as stream:
            if not stream.peek().startswith(_ZIP):
                return None
            seekable: IO[bytes] = self.stack.enter_context(file.open())
            if depth or not seekable.read(4).startswith(_ZIP):  # seeking within compressed data means starting over
                seekable = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                shutil.copyfileobj(stream, seekable)
        try:
            return zipfile.ZipFile(seekable)
        except (*DAMAGE, ValueError) as error:
            raise Unreadable(f"The zip archive is damaged or cut off: {error}.") from None

    def _members(
        self, file: InputFile, archive: zipfile.ZipFile, depth: int
    ) -> Iterator[InputFile | Problem | Skipped]:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        self.count += len(entries)
        if self.count > self.limits.archive_files:
            raise self.limits.past("archive_files", "The number of files")
        if any(entry.flag_bits & _ENCRYPTED for entry in entries):
            raise Unreadable("The zip archive has a password. Unpack it first.")
        # A member gives no more than its stated size, so a bomb is refused before any of it is read.
        self.allowance.charge(sum(entry.file_size for entry in entries))
        for entry in sorted(entries, key=lambda entry: entry.filename):
            name = f"{file.name}/{clean_path(entry.filename)}"
            if stat.S_ISLNK(entry.external_attr >> 16):
                yield Skipped(name)
                continue
            member = InputFile(name=name, open=partial(_open_member, archive, entry), named=False)
            if file.source is not None:
                member = replace(member, source=source_of("path", f"{file.source}/{entry.filename}"))
            yield from self.expand([member], depth + 1)


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    # Python unpacks bzip2 and LZMA members with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError("only stored and deflated zip members are read")
    try:
        return archive.open(entry)
    except ValueError as error:
        raise zipfile.BadZipFile(str(error)) from None

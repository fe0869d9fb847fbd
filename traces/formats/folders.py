"""The files at some paths on this machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from traces.formats.inputs import InputFile
from traces.formats.records import Problem


def _input(path: Path, name: str, *, named: bool) -> InputFile:
    return InputFile(name=name, open=lambda: path.open("rb"), named=named, size=path.stat().st_size)


def _within(folder: Path, data_folder: Path | None) -> Iterator[InputFile | Problem]:
    inside = folder.resolve()
    faults: list[OSError] = []

    def is_database(path: Path) -> bool:
        return path.parent == data_folder and ".sqlite3" in path.name

    for parent, folders, names in os.walk(folder, onerror=faults.append):
        folders[:] = sorted(name for name in folders if name != ".git")
        for path in (Path(parent, name) for name in sorted(names)):
            try:
                if path.is_file() and (real := path.resolve()).is_relative_to(inside) and not is_database(real):
                    yield _input(path, path.as_posix(), named=False)
            except OSError as error:
                faults.append(error)
    for fault in faults:
        yield Problem(str(fault.filename), None, f"It cannot be opened: {fault.strerror}.")


def files_at(paths: Iterable[Path], data_folder: Path | None = None) -> Iterator[InputFile | Problem]:
    """Each file that is named, and each regular file beneath each folder. A link that leads out is not followed.

    The database in `data_folder` is left alone, since closing a file drops all of a process's locks on it.
    """
    for path in paths:
        if path.is_dir():
            yield from _within(path, data_folder and data_folder.resolve())
        else:
            yield _input(path, path.as_posix(), named=True)

"""What `diff` prints."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Final, Literal

from msgspec import Struct

from traces.management.terminal import harmless
from traces.tree.compare.content import FieldChange
from traces.tree.compare.trees import Difference
from traces.tree.nodes import Json, Kind
from traces.tree.readable import counted, cut

_SIGNS: Final[dict[Difference, str]] = {"added": "+", "removed": "-", "moved": ">", "reordered": ">", "changed": "~"}
_MOST_FIELDS: Final = 12
_LONGEST_VALUE: Final = 200
_CONTEXT: Final = 40


class Found(Struct, kw_only=True):
    """A node that differs. `a` and `b` are its keys in the two runs, and `from_path` is its path in A if it moved."""

    changes: tuple[Difference, ...]
    kind: Kind
    path: list[str]
    from_path: list[str] | None
    a: str | None
    b: str | None
    fields: list[FieldChange]


class DiffReport(Struct, kw_only=True):
    """`first_divergence` is an index into `differences`."""

    equal: bool
    compared: int
    first_divergence: int | None
    differences: list[Found]


def _values(field: FieldChange) -> Iterator[tuple[Literal["A", "B"], str]]:
    """Long values are cut to where they part."""

    def written(value: Json) -> str:
        return json.dumps(value, ensure_ascii=False)

    a, b = written(field.a), written(field.b)
    start = 0
    if field.change == "changed" and max(len(a), len(b)) > _LONGEST_VALUE:
        start = max(len(commonprefix([a, b])) - _CONTEXT, 0)  # noqa: RUF071 (these are texts, not paths)
    lead = "…" if start else ""
    yield "A", "(absent)" if field.change == "added" else lead + cut(a[start:], _LONGEST_VALUE)
    yield "B", "(absent)" if field.change == "removed" else lead + cut(b[start:], _LONGEST_VALUE)


def _lines(found: Found, is_first: bool) -> Iterator[str]:
    note = "   (first divergence)" if is_first else ""
    yield f"{_SIGNS[found.changes[0]]} {' and '.join(found.changes)} {found.kind}: {' > '.join(found.path)}{note}"
    if found.from_path is not None:
        yield f"    from: {' > '.join(found.from_path)}"
    for field in found.fields[:_MOST_FIELDS]:
        values = dict(_values(field))
        if found.a is None or found.b is None:
            yield f"    {field.path}: {values['A' if found.a else 'B']}"
        else:
            yield f"    {field.path}"
            yield from (f"      {side}: {value}" for side, value in values.items())
    if len(found.fields) > _MOST_FIELDS:
        yield f"    ... and {len(found.fields) - _MOST_FIELDS:,} more fields. --json lists them."


def _verdict(differences: Sequence[Found], compared: str) -> str:
    counts = Counter(change for found in differences for change in found.changes)
    tally = ", ".join(f"{counts[change]:,} {change}" for change in _SIGNS if counts[change])
    return f"Of {compared}: {tally}." if tally else f"No differences in {compared}, times and ids aside."


def as_lines(report: DiffReport, noun: str) -> Iterator[str]:
    for at, found in enumerate(report.differences):
        yield from map(harmless, _lines(found, at == report.first_divergence))
    yield _verdict(report.differences, counted(report.compared, noun))

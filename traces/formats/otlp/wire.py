"""Counts the entries of a protobuf message without parsing it. Two bytes of one can take a hundred when parsed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        byte, offset = data[offset], offset + 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, offset
    raise ValueError


def _fields(data: bytes, offset: int, end: int, descriptor: Any) -> Iterator[Any]:
    """The descriptor of each field that is present, at any depth. None for one that is unknown."""
    known = descriptor.fields_by_number
    while offset < end:
        tag, offset = _varint(data, offset)
        yield (field := known.get(tag >> 3))
        if tag & 7 == _DELIMITED:
            size, offset = _varint(data, offset)
            if field and field.message_type:
                yield from _fields(data, offset, offset + size, field.message_type)
            offset += size
        elif tag & 7 == _VARINT:
            _, offset = _varint(data, offset)
        else:
            offset += _FIXED_BYTES.get(tag & 7, 0)  # the bounds of a group have no content


def has_more(data: bytes, descriptor: Any, most: int) -> bool:
    """Whether any one field occurs more than `most` times in all. Damage is left for the parser to find."""
    if len(data) <= 2 * most:
        return False
    counts: Counter[Any] = Counter()
    with suppress(IndexError, ValueError, OverflowError):
        for field in _fields(data, 0, len(data), descriptor):
            counts[field] += 1
            if counts[field] > most:
                return True
    return False

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traces.tree.times import format_time, from_epoch, parse_time


@pytest.mark.parametrize(
    "text",
    [
        "2026-12-25T08:48:56.600317830+00:00",
        "2026-12-25T08:48:56.60031783Z",
        "2026-12-25t08:48:56.600317830z",
        "2026-12-25 08:48:56.600317830",
        "2026/12/25 08:48:56,600317830 UTC",
        "2026-12-25T14:18:56.600317830999+05:30",
        " 2026-12-25T00:48:56.600317830-0800 ",
    ],
)
def test_spellings_of_one_instant(text):
    assert format_time(parse_time(text)) == "2026-12-25T08:48:56.600317830Z"


@pytest.mark.parametrize("text", ["", "01/02/2024 10:00", "2026-13-01T00:00:00Z", "9999-01-01T00:00:00Z", None, 5])
def test_what_is_no_time_is_never_guessed(text):
    assert parse_time(text) is None


def test_a_float_counts_as_the_decimal_that_was_written():
    assert from_epoch(1798188540.384, 10**9) == 1798188540_384_000_000
    assert [from_epoch(value, 1000) for value in (True, "1", 10**30, 1e300)] == [None] * 4


@given(st.integers(-(2**63) + 2, 2**63 - 2))
def test_every_time_survives_its_text(time):
    assert parse_time(format_time(time)) == time

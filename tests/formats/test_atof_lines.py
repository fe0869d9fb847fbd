import json

import pytest

from tests.support.events import mark
from traces.formats.atof.lines import read_lines
from traces.formats.limits import Limits
from traces.formats.records import Problem, Record

LIMITS = Limits(event_bytes=5000, json_depth=20, id_length=50, name_length=50)


def line(**fields):
    return json.dumps(mark("m", 1, **fields)).encode()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"kind": "mark", "name": "cut o', "Broken JSON at column 26"),
        (b'{"name": "caf\xe9"}', "Not UTF-8"),
        (b"[1]", "not a JSON object"),
        (line(uuid=None), "no uuid"),
        (line(kind="span"), "'span'"),
        (line(kind="scope"), "scope_category"),
        (line(kind="ScopeStart"), "pre-0.1 draft"),
        (line(atof_version="2.0"), "version '2.0'"),
        (line(data="x" * 5000), "RELAY_WEB_MAX_EVENT_BYTES"),
        (line(uuid="x" * 51), "RELAY_WEB_MAX_ID_LENGTH"),
        (line(name="x" * 51), "RELAY_WEB_MAX_NAME_LENGTH"),
        (line(data=json.loads("[" * 20 + "]" * 20)), "RELAY_WEB_MAX_JSON_DEPTH"),
        (b"[" * 4999, "RELAY_WEB_MAX_JSON_DEPTH"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_with_its_cause_and_costs_no_other(bad, cause):
    before, problem, after = read_lines([line(), b"\r\n", bad, line()], 1, LIMITS, "run.jsonl")
    assert (type(before), type(after), problem.file, problem.line) == (Record, Record, "run.jsonl", 3)
    assert cause in problem.message


def test_an_event_with_an_unusable_time_is_kept_without_one():
    record, problem = read_lines([line(timestamp="9999-01-01T00:00:00Z")], 1, LIMITS)
    assert record.facts.start is None
    assert isinstance(problem, Problem)
    assert "9999-01-01" in problem.message


def test_any_minor_version_is_read():
    [record] = read_lines([line(atof_version="0.7")], 1, LIMITS)
    assert record.facts.name == "m"

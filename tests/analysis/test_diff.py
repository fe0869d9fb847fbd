import json
from functools import partial

import pytest

from tests.support.corpus import capture
from tests.support.events import mark
from tests.support.gates import run_gate
from tests.support.views import run, scope, ui


def events(label, route="north", parent="plan", extra=()):
    """A run whose ids and times are its own."""
    shift = len(label) * 100
    chosen = mark(f"{label} chosen", shift + 2, f"{label} {parent}", name="chosen", data={"route": route})
    steps = [
        scope(f"{label} {name}", shift + at, shift + at + 3, label, name) for at, name in ((1, "plan"), (5, "act"))
    ]
    more = [mark(f"{label} {name}", shift + 9, label, name=name) for name in extra]
    made = run(*steps, chosen, more, name=label)
    made[0]["name"] = made[-1]["name"] = "agent"
    return made


@pytest.fixture
def diff(api, tmp_path):
    return partial(run_gate, "diff", tmp_path)


def test_times_ids_and_quiet_names_aside(diff):
    quiet = events("bb", extra=["llm.chunk"])
    assert diff(events("a"), quiet) == (0, "No differences in 4 nodes, times and ids aside.\n")
    assert diff(events("a"), quiet, "--with-quiet")[0] == 1


def test_it_prints_what_differs_with_both_values(diff):
    status, printed = diff(events("a", extra=["old"]), events("bb", "south", "act"))
    assert status == 1
    assert printed.splitlines() == [
        "> moved and changed mark: agent > act > chosen   (first divergence)",
        "    from: agent > plan > chosen",
        "    data.route",
        '      A: "north"',
        '      B: "south"',
        "- removed mark: agent > old",
        "Of 5 nodes: 1 removed, 1 moved, 1 changed.",
    ]


def test_two_files_with_the_same_ids_stay_apart_and_nothing_is_kept(api, diff):
    status, printed = diff(events("a"), events("a", "south"), "--json")
    report = json.loads(printed)
    [found] = report["differences"]
    assert (status, report["equal"], report["first_divergence"]) == (1, False, 0)
    assert (found["changes"], found["path"]) == (["changed"], ["agent", "plan", "chosen"])
    assert found["fields"] == [{"path": "data.route", "change": "changed", "a": "north", "b": "south"}]
    assert api.traces() == []


def test_an_id_beside_a_file(api, diff):
    stored = api.load(events("a"))
    assert (diff(stored, events("bb"))[0], diff(events("a", "south"), stored)[0], diff(stored, stored)[0]) == (0, 1, 0)
    assert [trace["id"] for trace in api.traces()] == [stored]


def test_options_set_differences_aside(diff):
    a, b = events("a"), events("bb", "south", extra=["debug.1"])
    assert diff(a, b, "--ignore", "debug.*")[0] == diff(a, b, "--ignore-field", "route")[0] == 1
    assert diff(a, b, "--ignore", "debug.*", "--ignore-field", "route")[0] == 0
    other_work = [*events("bb"), *scope("extra", 250, 251, "bb")]
    assert diff(a, other_work)[0] == 1
    assert diff(a, other_work, "--marks-only") == (0, "No differences in 1 mark, times and ids aside.\n")


def test_two_real_runs_of_one_program_are_alike(diff):
    status, printed = diff(capture("subagent"), capture("subagent", version="0.5.0"))
    assert (status, printed) == (0, "No differences in 11 nodes, times and ids aside.\n")


def test_the_same_marks_from_two_formats(diff):
    assert diff(capture("neutral_mark"), capture("neutral_mark", "atif.plugin.*"))[0] == 0


def test_text_cannot_steer_the_terminal(diff):
    _, printed = diff(events("a"), events("bb", "\x9b2J\u202e\ud83d", extra=["\x1b]0;x\x07\nforged"]))
    assert all(line.isprintable() for line in printed.split("\n"))
    assert r"agent > \x1b]0;x\x07\nforged" in printed


@pytest.mark.parametrize(
    ("given", "reason"),
    [("nowhere.jsonl", "neither a file nor the id"), ("0" * 40, "no trace 0000"), ([{"kind": "x"}], "no trace in")],
)
def test_a_wrong_call(diff, given, reason):
    status, printed = diff(events("a"), given)
    assert status == 2
    assert reason in printed


def test_the_real_command_makes_no_store_for_two_files(site):
    done = site.run("diff", capture("marks"), capture("marks", version="0.5.0"), "--marks-only")
    assert (done.returncode, done.stdout.splitlines()[1].strip(), done.stderr) == (1, "data_schema", "")
    assert list((site.folder / "data").glob("*.sqlite3")) == []


def test_the_pages_endpoints(api):
    a, b = api.load(events("a")), api.load(events("bb", "south", "act"))
    comparison = ui(api, "compare", a=a, b=b)
    _, _, _, name, _, differences, ours, theirs, moved_from = comparison["pairs"][comparison["first_divergence"]]
    assert (name, differences, moved_from) == ("chosen", ["moved", "changed"], ["agent", "plan"])
    assert ui(api, "compare/pair", a=a, b=b, a_key=ours[0], b_key=theirs[0]) == {
        "fields": [{"path": "data.route", "change": "changed", "a": "north", "b": "south"}],
        "more": False,
    }
    assert ui(api, "compare", a=a, b=b, ignore="chosen")["first_divergence"] is None
    assert api.http.get("/api/ui/compare", {"a": a, "b": "nothing"}).status_code == 404


def test_a_run_that_has_grown_is_compared_afresh(api):
    whole = events("bb")
    a, b = api.load(events("a")), api.load(whole[:-1])
    assert ui(api, "compare", a=a, b=b)["first_divergence"] == 0
    api.upload(whole)
    assert ui(api, "compare", a=a, b=b)["first_divergence"] is None

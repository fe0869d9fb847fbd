"""The tree that records make."""

from tests.support.corpus import capture, public
from tests.support.events import end, key, mark, start

HERMES = "atof/NVIDIA__NeMo-Fabric/hermes-relay/events.atof.jsonl"


def outlines(api):
    return sorted(api.outline(trace["id"]) for trace in api.traces())


def one_by_one(api, events):
    for event in events:
        api.upload([event])


def test_the_marks_capture_is_one_trace_with_every_mark_in_its_place(api):
    trace_id = api.load(capture("marks"))
    assert api.outline(trace_id) == [
        "orphan.before [orphan]",
        "marks-agent",
        "  backdated [early]",
        "  explicit.parent",
        "  implicit.parent",
        "  openai.chat",
        "    route.chosen",
        "  short-step",
        "    before.parent.end",
        "    after.parent.end [late]",
        "  tie.c",
        "  tie.a",
        "  tie.b",
        "  after.agent.end [late]",
        "orphan.after [orphan]",
    ]
    trace = api.trace(trace_id)
    assert (trace["name"], trace["status"], trace["node_count"], trace["mark_count"]) == ("marks-agent", "ok", 15, 12)
    assert (trace["start"], trace["end"]) == ("2026-12-25T08:48:56.600450639Z", "2026-12-25T08:48:56.620234848Z")


def test_a_real_run_has_its_marks_errors_and_tokens(api):
    trace = api.trace(api.load(public(HERMES)))
    # Of its tools, 16 say that they failed, and one that says "ok" has the exit code 127.
    assert (trace["node_count"], trace["mark_count"], trace["error_count"]) == (83, 3, 17)
    assert (trace["usage"]["input_tokens"], trace["usage"]["output_tokens"]) == (1_000_574, 23_764)


def test_runs_under_one_unseen_parent_are_traces_of_one_session(api):
    api.upload([start("a", 1), end("a", 2), start("b", 3), end("b", 4)])
    assert [(trace["name"], trace["session"]) for trace in api.traces()] == [
        ("b", key("implicit root")),
        ("a", key("implicit root")),
    ]


def test_a_late_parent_merges_traces_and_old_ids_lead_to_the_merged_one(api):
    first = api.load([start("a", 2, "top"), mark("in a", 3, "a")])
    api.upload([start("b", 4, "top"), mark("loose", 5, "top")])
    merged = api.load([start("top", 1)])
    assert outlines(api) == [["top", "  a", "    in a", "  b", "  loose"]]
    assert api.trace(first)["id"] == merged
    assert api.http.delete(f"/api/v1/traces/{first}").status_code == 409


def test_an_orphan_moves_to_the_last_run_that_started_before_it(api):
    one_by_one(api, [mark("m0", 0), mark("m5", 5)])
    assert outlines(api) == [["m0 [orphan]", "m5 [orphan]"]]
    api.upload([start("a", 1)])
    assert outlines(api) == [["m0 [orphan]", "a", "m5 [orphan]"]]
    api.upload([start("b", 4)])
    assert outlines(api) == [["b", "m5 [orphan]"], ["m0 [orphan]", "a"]]
    assert sorted(trace["last"][17:19] for trace in api.traces()) == ["01", "05"]


def test_null_is_one_parent_for_each_source(api):
    api.upload([start("a", 1, None), mark("with a", 9, None)], [start("b", 2, None)])
    assert outlines(api) == [["a", "with a [orphan]"], ["b"]]


def test_an_end_alone_is_a_scope_until_its_start_comes(api):
    trace_id = api.load([end("a", 5, data="out"), mark("m", 1, "a")])
    assert api.outline(trace_id) == ["a [missing_start]", "  m"]
    api.upload([start("a", 2, data="in")])
    assert api.outline(trace_id) == ["a", "  m [early]"]
    assert [api.named(trace_id, "a")[half] for half in ("input", "output")] == ["in", "out"]


def test_every_member_of_a_loop_stands_at_the_top(api):
    one_by_one(api, [start("a", 1, "c"), start("b", 2, "a"), start("below", 4, "b"), start("c", 3, "b")])
    api.upload([start("own parent", 1, "own parent")])
    assert outlines(api) == [["a [cycle]", "b [cycle]", "  below", "c [cycle]"], ["own parent [cycle]"]]


def test_a_start_that_names_another_parent_than_the_end_moves_the_subtree(api):
    api.upload([start("a", 1), start("b", 2), end("x", 5, "a"), mark("m", 4, "x")])
    api.upload([start("x", 3, "b")])
    assert outlines(api) == [["a"], ["b", "  x", "    m"]]


def test_ties_without_ordered_ids_keep_their_place_in_the_source(api):
    trace_id = api.load([start("run", 0), *(mark(name, 1, "run") for name in "cab")])
    assert api.outline(trace_id) == ["run", "  c", "  a", "  b"]


def test_ids_that_are_no_uuids_hold_only_within_their_file(api):
    def run(name):
        return [start(name, 1, uuid="root-001"), mark("m", 2, uuid="m-1", parent_uuid="root-001")]

    api.upload(run("one"), run("two"))
    assert outlines(api) == [["one", "  m"], ["two", "  m"]]
    assert api.upload(run("one"))["added"] == 0


def test_a_second_value_for_an_event_is_kept_and_reported(api):
    trace_id = api.load([mark("m", 1, data=1)])
    report = api.upload([mark("m", 1, data=2)])
    assert (report["added"], [problem["line"] for problem in report["problems"]]) == (1, [1])
    assert api.named(trace_id, "m")["data"] == 1
    records = api.get(f"/api/ui/records?trace={trace_id}&key={key('m')}")["records"]
    assert [record["in_force"] for record in records] == [True, False]
    assert api.upload([mark("m", 1, data=2)])["duplicates"] == 1


def test_status_tells_failure_from_silence(api):
    failed = {"otel.status_code": "ERROR"}
    api.upload([start("open", 1), start("failed", 2), end("failed", 3, metadata=failed), start("fine", 4)])
    api.upload([end("fine", 6), end("step", 5, "fine", metadata={"status": "error"})])
    assert {trace["name"]: (trace["status"], trace["error_count"]) for trace in api.traces()} == {
        "open": ("incomplete", 0),
        "failed": ("error", 1),
        "fine": ("ok", 1),
    }

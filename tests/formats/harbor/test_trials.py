"""What a trial's trace says."""

import gzip
import json
from dataclasses import replace

import atif
import pytest

from tests.support.corpus import ROOT, capture
from tests.support.trajectories import as_json, trajectory, user, zipped
from tests.support.trials import config, ctrf, events, in_trial, native_log, raised, result, run


def case(name):
    folder = ROOT / "tests/data/harbor"
    return zipped({str(path.relative_to(folder)): path.read_bytes() for path in (folder / name).rglob("*.json")})


def load(api, files):
    return api.trace(api.load(zipped(in_trial({"result.json": result()} | files))))


def picked(trace, *names):
    return tuple(trace[name] for name in names)


def counted(trace):
    return trace["call_count"], trace["usage"]["input_tokens"]


@pytest.mark.parametrize(
    ("name", "outcome", "reward", "rewards", "exception"),
    [
        ("step-failed", "partial", 0.5, {"reward": 0.5}, "AgentTimeoutError"),
        ("resumed", "passed", 1, {"reward": 1}, None),
        ("invalid-reward", "crashed", None, {}, "ApiRateLimitError"),
        ("two-rewards", "partial", 0.8, {"accuracy": 0.8, "style": 0.5}, None),
        ("no-trajectory", "passed", 1, {"reward": 1}, None),
    ],
)
def test_small_trials_have_harbors_own_results(api, name, outcome, reward, rewards, exception):
    trace = api.trace(api.load(case(name)))
    assert picked(trace, "name", "outcome", "reward", "rewards") == (name, outcome, reward, rewards)
    assert picked(trace, "exception", "status") == (exception, "error" if exception else "ok")


def test_steps_are_scopes_with_their_own_results(api):
    trace = api.load(case("step-failed"))
    assert [row for row in api.outline(trace) if not row.startswith("    ")] == ["step-failed", "  write", "  fix"]
    write, fix = api.named(trace, "write"), api.named(trace, "fix")
    assert picked(write, "status", "summary", "error") == ("ok", "reward 1", None)
    assert picked(fix, "status", "error") == ("error", "AgentTimeoutError: boom")


def test_a_resumed_step_counts_only_its_own_calls(api):
    trace = api.trace(api.load(case("resumed")))
    assert (trace["call_count"], trace["usage"]["cost_usd"]) == (3, 0.03)


def test_without_a_trajectory_the_result_gives_the_usage(api):
    trace = api.trace(api.load(case("no-trajectory")))
    assert picked(trace["usage"], "input_tokens", "output_tokens", "cost_usd") == (50_000, 2000, 1.25)
    assert picked(trace, "models", "start") == (["claude-sonnet-4-5"], "2026-10-01T10:00:00.000000000Z")


def test_without_a_trajectory_the_atif_export_is_valid(api):
    trace = api.load(case("no-trajectory"))
    exported = b"".join(api.http.get(f"/api/v1/traces/{trace}/export/atif").streaming_content)
    valid = atif.Trajectory.model_validate_json(exported)
    assert (len(valid.steps), valid.final_metrics.total_prompt_tokens) == (1, 50_000)
    assert api.outline(api.load(exported)) == ["no-trajectory"]


@pytest.mark.parametrize(
    ("fields", "outcome", "reward"),
    [
        ({"reward": 0}, "failed", 0),
        ({"reward": -1}, "failed", -1),
        ({"reward": 2}, "passed", 2),
        ({"reward": None}, None, None),
        ({"reward": 1, "exception_info": raised("AgentTimeoutError")}, "passed", 1),
        ({"reward": 0, "exception_info": raised("ApiOverloadedError")}, "crashed", None),
        ({"reward": 0, "exception_info": raised("ApiOverloadedError"), "reward_valid": True}, "failed", 0),
        ({"reward": None, "exception_info": raised("RuntimeError")}, "crashed", None),
        ({"reward": None, "finished_at": None}, "unfinished", None),
    ],
)
def test_outcomes(api, fields, outcome, reward):
    assert picked(load(api, {"result.json": result(**fields)}), "outcome", "reward") == (outcome, reward)


def test_a_trial_has_phases_tests_and_logs_which_can_be_searched(api):
    trace = load(
        api,
        {
            "result.json": result(reward=0),
            "agent/trajectory.json": run(1),
            "agent/bot.txt": b"\x1b[31mQuota exceeded\x1b[0m\n",
            "verifier/ctrf-report.json": ctrf(test_first="passed", test_last="failed"),
            "verifier/test-stdout.txt.gz": gzip.compress(b"1 failed, 1 passed\n"),
        },
    )
    assert api.outline(trace["id"]) == [
        *("ferry__a1", "  environment set-up", "  agent set-up"),
        *("  agent", "    bot", "      user", "      agent", "        tool-0", "    agent/bot.txt"),
        *("  verifier", "    tests", "    verifier/test-stdout.txt"),
    ]
    assert picked(trace, "job", "status", "failed_tests") == ("nightly", "ok", ["test_last"])
    assert (trace["title"], trace["properties"]["dataset"]) == ("Fix the timetable", "timetables")
    assert picked(api.named(trace["id"], "verifier"), "start", "end") == (
        "2026-10-01T10:03:20.000000000Z",
        "2026-10-01T10:04:50.000000000Z",
    )
    assert api.named(trace["id"], "tests")["output"]["tests"][0]["message"] == "assert '21:10' == '21:40'"
    for words in ("quota exceeded", "21:40"):
        assert len(api.get(f"/api/ui/search?trace={trace['id']}&q={words}")["ids"]) == 1


def test_without_a_report_the_failed_tests_come_from_what_pytest_printed(api):
    printed = b"FAILED ../tests/test_a.py::test_b[x y] - KeyError: 'c'\r\n=== 1 failed, 4 passed in 0.10s ===\r\n"
    trace = load(api, {"verifier/test-stdout.txt": printed})
    assert trace["failed_tests"] == ["test_a.py::test_b[x y]"]
    assert api.named(trace["id"], "tests")["summary"] == "1 of 5 tests failed"


def test_a_long_log_keeps_its_beginning_and_its_end(api, settings):
    settings.LIMITS = replace(settings.LIMITS, log_bytes=100)
    trace = load(api, {"agent/bot.txt": b"first\n" + b"x" * 200_000 + b"\nQuota exceeded"})
    log = api.named(trace["id"], "agent/bot.txt")
    assert (log["output"][:5], log["output"][-14:], len(log["output"]) < 150) == ("first", "Quota exceeded", True)
    assert "199,921 bytes" in log["notes"][0]


@pytest.mark.parametrize(("local", "hours"), [("T04:0", "+6"), ("T15:3", "-5.5"), ("T10:0", None)])
def test_local_times_are_moved_to_fit_the_agents(api, local, hours):
    written = as_json(result()).replace(b"T10:0", local.encode()).replace(b'Z"', b'"')
    trace = load(api, {"result.json": written, "agent/trajectory.json": run(1, since=20)})
    assert [trace["start"][11:19], api.named(trace["id"], "agent")["start"][11:19]] == ["10:00:00", "10:00:10"]
    assert [f"{hours} hours" in note for note in trace["notes"]] == ([True] if hours else [])


STATED = {"n_input_tokens": 7000, "n_output_tokens": 70, "cost_usd": 0.5}


def test_the_calls_count_and_what_the_result_states_is_beside_them(api):
    trace = load(api, {"result.json": result(agent_result=STATED), "agent/trajectory.json": run(2)})
    assert (counted(trace), trace["stated_usage"]["input_tokens"], trace["usage"]["cost_usd"]) == ((2, 2000), 7000, 0.5)


def test_calls_without_usage_leave_the_result_to_state_it(api):
    bare = run(2).replace(b'"metrics"', b'"extra"')
    trace = load(api, {"result.json": result(agent_result=STATED), "agent/trajectory.json": bare})
    assert (counted(trace), trace["unmetered_call_count"]) == ((2, 7000), 0)


@pytest.mark.parametrize(
    ("files", "calls", "tokens"),
    [
        ({"agent/trajectory.json": run(2), "agent/events.jsonl": events(2)}, 2, 1000),
        ({"agent/trajectory.json": run(3), "agent/events.jsonl": events(1)}, 3, 3000),
        ({"agent/trajectory.json": run(3), "agent/events.jsonl": events(0)}, 3, 3000),
        ({"agent/trajectory.json": run(4), **native_log(2)}, 2, 2000),
        ({"agent/trajectory.json": run(9), **native_log(1)}, 9, 9000),
        ({"agent/trajectory.json": run(2), "artifacts/events.jsonl": events(2), **native_log(2)}, 2, 1000),
        ({"agent/trajectory.json": run(2), "agent/relay/copy.json": run(2)}, 2, 2000),
        ({"agent/a.jsonl": events(1, "a"), "agent/b.jsonl": events(2, "b")}, 3, 1500),
    ],
)
def test_calls_count_once_from_the_fullest_account(api, files, calls, tokens):
    assert counted(load(api, files)) == (calls, tokens)
    assert len(api.traces()) == 1


def test_a_trial_with_relays_own_files_keeps_its_name_and_its_exception(api):
    folder = capture("roots").parent
    files = {f"agent/{path.name}": path.read_bytes() for path in (*folder.glob("atif.plugin.*"), capture("roots"))}
    trace = load(api, files | {"result.json": result(exception_info=raised("AgentTimeoutError"))})
    assert picked(trace, "name", "status", "reward", "exception") == ("ferry__a1", "error", 1, "AgentTimeoutError")
    marks = sum(json.loads(line)["kind"] == "mark" for line in capture("roots").read_bytes().splitlines())
    assert (len(api.traces()), trace["mark_count"]) == (1, marks)


def test_a_loose_result_takes_only_what_is_its_own(api):
    other = as_json(trajectory(user(), name="stranger"))
    api.upload(("result.json", as_json(result())), ("trajectory.json", other), ("run.jsonl", events(1)))
    assert sorted(trace["name"] for trace in api.traces()) == ["ferry__a1", "run", "stranger"]
    [trial] = api.upload(("result.json", as_json(result())), ("trajectory.json", run(2)))["traces"]
    assert (len(api.traces()), api.trace(trial["id"])["call_count"]) == (3, 2)
    report = api.post_files(("result.json", as_json(result())), ("notes.txt", b"hello")).json()
    assert [problem["file"] for problem in report["problems"]] == ["notes.txt"]


def test_the_list_is_filtered_by_job_and_outcome(api):
    files = in_trial({"config.json": config("running")}, "running")
    for job, name, reward in (("nightly", "good", 1), ("nightly", "bad", 0), ("weekly", "bad", 0.5), ("other", "x", 1)):
        files |= in_trial({"result.json": result(name, job, reward)}, name, job)
    api.upload(zipped(files), events(1))

    def found(query):
        return sorted(f"{trace['job']}/{trace['name']}" for trace in api.traces(query))

    assert found("outcome=not_passed") == ["nightly/bad", "nightly/running", "weekly/bad"]
    assert found("job=weekly&job=nightly&outcome=passed&outcome=partial") == ["nightly/good", "weekly/bad"]
    assert found("q=weekly") == ["weekly/bad"]


@pytest.mark.parametrize(
    ("configured", "shown"), [("baseline", "baseline"), ("2026-10-01__10-00-00", "with-skills"), (None, "nightly")]
)
def test_a_job_is_called_what_somebody_called_it(api, configured, shown):
    files = in_trial({"result.json": result()}, job="with-skills")
    files |= {"with-skills/config.json": as_json({"job_name": configured})}
    assert api.trace(api.load(zipped(files)))["job"] == shown


def test_namesakes_that_state_no_job_are_told_apart_by_their_folders(api):
    for job, reward in (("first", 1), ("second", 0), ("first", 1), ("renamed", 1), ("second", 0)):
        api.upload(zipped(in_trial({"result.json": result(reward=reward, config=None)}, job=job)))
    assert sorted(picked(trace, "job", "reward") for trace in api.traces()) == [("first", 1), ("second", 0)]

"""Harbor trials, written briefly, and the folders that one passes through while it runs."""

from tests.support.agent_logs import ClaudeLog
from tests.support.events import end, jsonl, mark, start
from tests.support.trajectories import agent, as_json, trajectory, user


def at(second):
    return f"2026-10-01T10:{second // 60:02}:{second % 60:02}Z"


def span(since, until):
    return {"started_at": at(since), "finished_at": at(until)}


def config(name="ferry__a1", job="nightly", **agent_config):
    return {
        "task": {"path": f"tasks/{name.partition('__')[0]}", "source": "timetables"},
        "trial_name": name,
        "trials_dir": f"jobs/{job}",
        "job_id": f"id-of-{job}",
        "agent": {"name": "bot", "model_name": "openai/gpt-5", **agent_config},
    }


def raised(kind):
    return {"exception_type": kind, "exception_message": "It went wrong", "exception_traceback": "Traceback ..."}


def result(name="ferry__a1", job="nightly", reward=1, **fields):
    return {
        "trial_name": name,
        "task_name": name.partition("__")[0],
        "source": "timetables",
        "config": config(name, job),
        "agent_info": {"name": "bot", "version": "1", "model_info": {"name": "gpt-5", "provider": "openai"}},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": None,
        **span(0, 300),
        "environment_setup": span(0, 5),
        "agent_setup": span(5, 10),
        "agent_execution": span(10, 200),
        "verifier": span(200, 290),
        **fields,
    }


def run(calls, since=10, **header):
    """A trajectory with so many model calls of 1,000 tokens in and 100 out."""
    metrics = {"prompt_tokens": 1000, "completion_tokens": 100}
    steps = [
        agent(f"Reply {n}", calls=[f"tool-{n}"], timestamp=at(since + 1 + n), metrics=metrics) for n in range(calls)
    ]
    return as_json(trajectory(user("Fix the timetable", timestamp=at(since)), *steps, **header))


def events(calls, name="run", ended=True):
    """ATOF with so many model calls of 500 tokens in, and a mark beside its top-level scope."""
    lines = [mark(f"{name} began", 0), start(name, 1, category="agent")]
    for number in range(calls):
        call, usage = f"{name} call {number}", {"usage": {"prompt_tokens": 500, "completion_tokens": 5}}
        lines += [
            start(call, 2 + number, name, category="llm"),
            end(call, 2.5 + number, name, category="llm", data=usage),
        ]
    return jsonl(lines + [end(name, 90, category="agent")] * ended)


def ctrf(**statuses):
    failure = {"message": "The test failed in the call phase", "trace": "def test():\nE   assert '21:10' == '21:40'\n"}
    tests = [
        {"name": name, "status": status, **(failure if status == "failed" else {})} for name, status in statuses.items()
    ]
    return as_json({"results": {"tool": {"name": "pytest"}, "tests": tests}})


def in_trial(files, name="ferry__a1", job="nightly"):
    """A value that is not bytes is written as JSON."""
    return {f"{job}/{name}/{path}": each if isinstance(each, bytes) else as_json(each) for path, each in files.items()}


def life(name, *changes, job="nightly", **agent_config):
    """A trial's files after each change in turn. None removes a file."""
    files = {"config.json": config(name, job, **agent_config)}
    states = [files]
    for change in changes:
        files = {path: content for path, content in (files | change).items() if content is not None}
        states.append(files)
    return [in_trial(state, name, job) for state in states]


def native_log(turns, session="first"):
    """Claude Code's own log, with so many model calls of 1,000 tokens in."""
    log = ClaudeLog(session)
    for number in range(turns):
        log.turn(f"Prompt {number}", f"{session} call {number}")
    name, content = log.file()
    return {f"agent/sessions/projects/-app/{name}": content}


def _in_steps():
    steps = [{"step_name": name, "agent_execution": span(10 * n, 10 * n + 9)} for n, name in enumerate("ba", 1)]
    return life(
        "steps__a1",
        {"agent/trajectory.json": run(1), "verifier/ctrf.json": ctrf(test_b="failed")},
        {"steps/b/agent/trajectory.json": run(1), "steps/b/verifier/ctrf.json": ctrf(test_b="failed")}
        | {"verifier/ctrf.json": None},
        {"agent/trajectory.json": run(3)},
        {"agent/trajectory.json": None, "steps/a/agent/trajectory.json": run(3)}
        | {"result.json": result("steps__a1", reward=0.5, step_results=steps, agent_execution=None, verifier=None)},
        resume_trajectory=True,
    )


def lives():
    """Of the trials of one job, which hold runs of every kind."""
    timed_out = result("events__a1", exception_info=raised("AgentTimeoutError"))
    first_try = result("again__a1", reward=None, exception_info=raised("ApiOverloadedError"), finished_at=at(20))
    return [
        life(
            "ferry__a1",
            {"agent/trajectory.json": run(1), "agent/bot.txt": b"Starting\n"},
            {"agent/trajectory.json": run(2), "agent/bot.txt": b"Starting\nDone\n"},
            {"verifier/test-stdout.txt": b"FAILED t.py::test_last\n", "verifier/reward.txt": b"0\n"},
            {"verifier/ctrf.json": ctrf(test_first="passed", test_last="failed"), "result.json": result(reward=0)},
        ),
        life(
            "events__a1",
            {"agent/trajectory.json": run(2)},
            {"agent/events.jsonl": events(1, ended=False)},
            {"agent/events.jsonl": events(2), "result.json": timed_out},
        ),
        life(
            "native__a1",
            native_log(1),
            native_log(2),
            {"agent/trajectory.json": run(4), "result.json": result("native__a1")},
        ),
        life(
            "again__a1",
            {"agent/trajectory.json": run(3), "exception.txt": b"Overloaded", "result.json": first_try},
            {"agent/trajectory.json": run(1), "exception.txt": None, "result.json": None},
            {"result.json": result("again__a1")},
        ),
        _in_steps(),
    ]

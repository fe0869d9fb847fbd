import json
import os
import subprocess
import time

import pytest

from tests.support.corpus import capture
from tests.support.events import end, jsonl, mark, start
from tests.support.producers import fresh, only_trace
from tests.support.servers import wait_for
from traces.ingest.follow import Follower


@pytest.fixture
def follow(project):
    """Makes a follower. Its `problems` are those that it told of."""

    def make(*paths):
        follower = Follower(project, paths, lambda report: follower.problems.extend(report.problems))
        follower.problems = []
        follower.look()
        return follower

    return make


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else jsonl(content))


def outlines(api):
    return sorted(api.outline(trace["id"]) for trace in api.traces())


def plain_run(name, at):
    """Every run has the same ids."""
    ids = {"uuid": "run-1", "parent_uuid": None}
    return [{**start(name, at), **ids}, {**mark(f"{name} mark", at + 1), "uuid": "m-1", "parent_uuid": "run-1"}]


def trajectory(*messages, **header):
    steps = [{"step_id": n, "source": "user", "message": text} for n, text in enumerate(messages, 1)]
    return json.dumps({"schema_version": "ATIF-v1.7", "agent": {"name": "a"}, "steps": steps, **header}, indent=1)


def messages(api):
    [trace] = api.traces()
    return [api.node(trace["id"], node["key"])["data"] for node in api.nodes(trace["id"], "message")]


def grow_old(path):
    os.utime(path, (1, 1))


def test_a_log_is_read_however_its_writes_are_cut(api, follow, tmp_path):
    path, follower = tmp_path / "run.jsonl", follow(tmp_path)
    content = b"\xef\xbb\xbf" + jsonl([start("a", 1), mark("é", 2, "a")]).replace(b"\n", b"\r\n") + b"oops\n"
    content += json.dumps(end("a", 3)).encode()
    for offset in range(0, len(content), 23):
        append(path, content[offset : offset + 23])
        follower.look()
    assert (outlines(api), api.traces()[0]["status"]) == ([["a", "  é"]], "ok")
    append(path, b"\noops\n")
    follower.look()
    assert [problem.line for problem in follower.problems] == [3, 5]


def test_a_truncated_log_starts_a_new_run_even_if_it_has_outgrown_the_old(api, follow, tmp_path):
    path = tmp_path / "run.jsonl"
    append(path, plain_run("old", 1))
    follower = follow(path)
    path.write_bytes(jsonl(plain_run("new and longer", 5)))
    follower.look()
    assert outlines(api) == [["new and longer", "  new and longer mark"], ["old", "  old mark"]]
    assert follower.problems == []


@pytest.mark.parametrize("followed", ["run.jsonl", "."])
def test_rotation_loses_no_last_lines_and_doubles_nothing_even_after_a_restart(api, follow, tmp_path, followed):
    path, (first, last) = tmp_path / "run.jsonl", plain_run("old", 1)
    append(path, [first])
    follower = follow(tmp_path / followed)
    append(path, [last])
    path.rename(tmp_path / "run.jsonl.1")
    follower.look()
    append(path, plain_run("new", 5))
    follower.look()
    follow(tmp_path / followed)
    assert outlines(api) == [["new", "  new mark"], ["old", "  old mark"]]


def test_a_line_past_the_limit_is_passed_over(api, follow, tmp_path, settings):
    settings.LIMITS = type(settings.LIMITS)(event_bytes=1000)
    append(tmp_path / "log", [start("a", 1), mark("large", 2, "a", data="x" * 5000), mark("after", 3, "a")])
    assert [(problem.line, problem.past_limit) for problem in follow(tmp_path).problems] == [(2, True)]
    assert outlines(api) == [["a", "  after"]]


def test_an_old_log_with_open_scopes_is_not_running(api, follow, tmp_path):
    append(tmp_path / "log", [start("a", 1)])
    grow_old(tmp_path / "log")
    follow(tmp_path)
    assert api.traces()[0]["status"] == "incomplete"


def test_a_rewritten_trajectory_keeps_its_trace_and_a_half_written_one_replaces_nothing(api, follow, tmp_path):
    path = tmp_path / "trajectory.json"
    path.write_text(trajectory("one"))
    follower, [trace] = follow(tmp_path), api.traces()
    path.write_text(trajectory("one, amended", "two", "three"))
    follower.look()
    assert messages(api) == ["one, amended", "two", "three"]

    whole = trajectory("other", "two", "three", "four")
    for cut in range(0, len(whole), 29):
        path.write_text(whole[:cut])
        follower.look()
    grow_old(path)
    follower.look()
    assert messages(api) == ["one, amended", "two", "three"]
    assert {problem.file for problem in follower.problems} == {str(path)}

    path.write_text(trajectory("shorter"))
    follow(tmp_path)
    assert (messages(api), api.traces()[0]["id"]) == (["shorter"], trace["id"])


@pytest.mark.parametrize("draft", ["run.json.tmp", ".run.json.1234", "tmpk3_9x0ab.json"])
def test_a_trajectory_that_is_renamed_into_place_is_one_trace(api, follow, tmp_path, draft):
    follower = follow(tmp_path)
    for said in (["one"], ["one", "two"]):
        (tmp_path / draft).write_text(trajectory(*said))
        follower.look()
        (tmp_path / draft).replace(tmp_path / "run.json")
        follower.look()
        assert messages(api) == said


def delegating(to):
    parent = json.loads(trajectory("go"))
    result = {"subagent_trajectory_ref": [{"trajectory_path": to}]}
    parent["steps"].append({"step_id": 2, "source": "agent", "message": "", "observation": {"results": [result]}})
    return json.dumps(parent)


def test_a_sub_agents_file_that_comes_later_is_joined_and_stays_so(api, follow, tmp_path):
    (tmp_path / "main.json").write_text(delegating("helper.json"))
    follower = follow(tmp_path)
    for said in (["help"], ["help", "more"]):
        (tmp_path / "helper.json").write_text(trajectory(*said))
        follower.look()
        assert messages(api) == ["go", *said]


def test_a_sub_agent_is_joined_and_stays_so_among_many_other_runs(api, follow, tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.json").write_text(trajectory(f"other {number}"))
    (tmp_path / "main.json").write_text(delegating("helper.json"))
    os.utime(tmp_path / "main.json", (time.time() + 1,) * 2)
    follower = follow(tmp_path)
    for said in (["help"], ["help", "more"], ["help", "more", "done"]):
        (tmp_path / "helper.json").write_text(trajectory(*said))
        follower.look()
        assert sorted(trace["node_count"] for trace in api.traces()) == [*[2] * 30, 4 + len(said)]
        grow_old(tmp_path / "main.json")
        follower.look()


def test_a_harbor_trial_gets_its_reward_when_it_ends(api, follow, tmp_path):
    trial = tmp_path / "job/trial"
    (trial / "agent").mkdir(parents=True)
    (trial / "agent/trajectory.json").write_text(trajectory("solve it"))
    follower = follow(tmp_path)
    for reward in (0.5, 1.0):
        result = {"task_name": "t", "trial_name": "trial", "verifier_result": {"rewards": {"reward": reward}}}
        (trial / "result.json").write_text(json.dumps(result) + " " * int(reward))
        follower.look()
        assert [(trace["task"], trace["reward"]) for trace in api.traces()] == [("t", reward)]


def test_other_formats_are_read_other_files_passed_over_and_deleted_traces_stay_deleted(api, follow, tmp_path):
    (tmp_path / "notes.txt").write_text("no trace")
    (tmp_path / "spans.bin").write_bytes(capture("neutral_mark", "otlp.filesink.bin").read_bytes())
    follower = follow(tmp_path)
    [trace] = api.traces()
    api.http.delete(f"/api/v1/traces/{trace['id']}")
    append(tmp_path / "run.jsonl", capture("neutral_mark").read_bytes())
    follower.look()
    assert (api.traces(), follower.problems) == ([], [])


def test_serve_follows_a_folder_that_holds_its_own_data(site):
    append(site.folder / "before.jsonl", [start("a", 1)])
    server = site.serve(site.folder, "--follow")
    assert len(server.api.traces()) == 1
    append(site.folder / "before.jsonl", [mark("appended", 2, "a")])
    only_trace(server, mark_count=1)
    (site.folder / "new").mkdir()
    append(site.folder / "new/later.jsonl", [mark("in a new folder", 3, "a")])
    only_trace(server, mark_count=2)
    assert server.stop() == 0


def test_import_follows_a_file_into_a_running_server(server, tmp_path):
    path, (first, second) = tmp_path / "run.jsonl", fresh([start("a", 1), end("a", 2)])
    append(path, [first])
    with subprocess.Popen(server.site.command("import", path, "--follow"), env=server.site.env) as following:
        try:
            only_trace(server, status="running")
            append(path, [second])
            wait_for(lambda: server.api.traces()[0]["status"] == "ok")
        finally:
            following.terminate()
    assert following.returncode == 0

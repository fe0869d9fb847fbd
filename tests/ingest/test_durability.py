"""What is left after the server is stopped, killed, short of disk, or told that a token is no good."""

import errno
import json
import sqlite3
import sys
from contextlib import closing

import psutil
import pytest
from django.core.management import CommandError, call_command
from filelock import FileLock
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.events import end, jsonl, mark, start
from tests.support.producers import RawRequest, fresh, only_trace, open_socket, post, producer, reasons
from tests.support.relay_agent import RelayAgent, stream_sink
from tests.support.servers import POSTGRES_URL, wait_for


def run_of(marks):
    return fresh([start("a", 1), *(mark(f"m{n}", 2, "a", data="word " * 100) for n in range(marks))])


def test_sigterm_stores_all_that_was_sent_and_kill_keeps_all_that_was_acknowledged(site):
    server = site.serve()
    with open_socket(server, "?source=socket") as connection, RawRequest(server) as request:
        producer(server, "socket")
        request.chunk(jsonl(run_of(4000)))
        for event in run_of(4000):
            connection.send(json.dumps(event))
        assert server.stop() == 0
    server.start()
    assert [trace["node_count"] for trace in server.api.traces()] == [4001, 4001]
    assert producer(server, "socket")["events"] == 4001

    for event in run_of(30):
        assert post(server, [event]).status_code == 200
    server.kill()
    assert server.start().api.traces()[0]["node_count"] == 31
    assert "Traceback" not in server.log.read_text()


def test_relays_websocket_comes_back_after_a_restart_and_its_file_fills_the_gap(site, tmp_path):
    server, copy = site.serve(), tmp_path / "copy.jsonl"
    sinks = stream_sink(server, "websocket"), {"output_directory": str(tmp_path), "filename": copy.name}
    with RelayAgent(tmp_path, *sinks) as agent:
        agent.start_run()
        only_trace(server, status="running")
        server.stop()
        agent.do("for n in range(5): scope.event('while away'); time.sleep(0.02)")
        server.start()
        agent.mark("afterwards")
        agent.end_run()
        agent.exit()
    trace = only_trace(server, status="ok")
    assert server.api.outline(trace["id"])[-1] == "  afterwards"
    assert ["events may be missing" in note and " until " in note for note in trace["notes"]] == [True]
    assert server.api.upload(copy)["added"] == 6 - trace["mark_count"]
    only_trace(server, mark_count=6, notes=[])


def test_after_a_kill_only_the_runs_of_that_server_are_cut_off(site):
    def states():
        return {trace["name"]: (trace["status"], len(trace["notes"])) for trace in other.api.traces()}

    server, other = site.serve(), site.serve()
    resumed, last = fresh([start("resumed", 1), end("resumed", 9)])
    post(other, fresh([start("elsewhere", 1)]))
    for event in (resumed, *fresh([start("dead", 1), start("done", 1), end("done", 2)])):
        post(server, [event])
    with open_socket(server) as connection:
        connection.send(json.dumps(fresh([start("left", 1)])[0]))
    wait_for(lambda: states().get("left") == ("incomplete", 0))
    server.kill()
    post(server.start(), [last])
    expected = {"elsewhere": ("running", 0), "done": ("ok", 0), "left": ("incomplete", 0)}
    assert states() == {**expected, "dead": ("incomplete", 1), "resumed": ("ok", 1)}


@pytest.mark.skipif(bool(POSTGRES_URL) or sys.platform != "linux", reason="limits the size of SQLite's files on Linux")
def test_with_a_full_disk_posts_are_refused_and_streams_wait_until_there_is_room(site):
    server = site.serve()
    process, events, posted = psutil.Process(server.process.pid), run_of(2), run_of(1)
    events[2]["data"] = posted[1]["data"] = "large " * 100_000
    post(server, posted[:1])
    with open_socket(server, "?source=patient") as connection:
        connection.send(json.dumps(events[0]))
        producer(server, "patient", lambda row: row["events"])
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
        wait_for(lambda: server.http.get("/healthz").status_code == 503)
        connection.send(json.dumps(events[2]))
        connection.send(json.dumps(events[1]))
        for refused in (post(server, posted[1:]), post(server, run_of(0))):
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert "disk is full" in refused.json()["detail"]
        assert [trace["node_count"] for trace in server.api.traces()] == [1, 1]
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        wait_for(lambda: [(each["node_count"], len(each["notes"])) for each in server.api.traces()] == [(3, 0), (1, 1)])
    assert server.http.get("/healthz").status_code == 200
    assert post(server, posted[1:]).json()["added"] == 1
    assert "disk is full" in reasons(producer(server, "", lambda row: row["refusals"]))


@pytest.mark.skipif(bool(POSTGRES_URL), reason="damages SQLite's file")
def test_a_damaged_store_blames_no_sender_and_a_command_says_what_is_wrong(site):
    site.run("project", "list", check=True)
    file = site.folder / "data" / "relay-web.sqlite3"
    with closing(sqlite3.connect(file)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'traces_record'")
        [(size,)] = database.execute("PRAGMA page_size")
    whole = file.read_bytes()
    file.write_bytes(whole[: (page - 1) * size] + b"\xff" * size + whole[page * size :])
    server = site.serve()
    refused = post(server, run_of(1))
    assert (refused.status_code, "damaged" in refused.json()["detail"]) == (503, True)
    assert server.http.get("/healthz").status_code == 503
    with open_socket(server, "?source=patient") as connection:
        connection.send(json.dumps(run_of(0)[0]))
        assert "held back" in reasons(producer(server, "patient", lambda row: row["refusals"]))
    server.kill()
    for extra in file.parent.glob("*.sqlite3-*"):
        extra.unlink()
    for content, words in ((whole[: len(whole) // 2], "damaged or cut off"), (b"text" * 999, "not a SQLite database")):
        file.write_bytes(content)
        said = site.run("serve", "--port", "0", "--no-browser").stderr
        assert (words in said, str(file) in said, "Traceback" in said) == (True, True, False)


def test_a_folder_that_takes_no_files_gets_a_message(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(FileLock, "acquire", refuse)  # permissions would not stop root
    with pytest.raises(CommandError, match=r"cannot be written to.*Read-only file system"):
        call_command("project", "list")


def test_a_token_names_its_producer_and_revoking_it_ends_its_streams(team_server):
    server, site, events = team_server, team_server.site, run_of(0)
    sending = site.run("token", "create", "ingest", "--scope", "ingest", check=True).stdout.strip()
    with pytest.raises(InvalidStatus):
        open_socket(server)
    with open_socket(server, additional_headers={"Authorization": f"Bearer {sending}"}) as connection:
        connection.send(json.dumps(events.pop(0)))
        producer(server, "ingest", lambda row: row["events"] == 1 and row["connected"])
        assert site.run("token", "revoke", "ingest").returncode == 0
        with pytest.raises(ConnectionClosed) as closed:
            connection.recv(timeout=30)
    assert (closed.value.rcvd.code, "Traceback" in server.log.read_text()) == (4401, False)
    assert "revoked" in reasons(producer(server, "ingest", lambda row: row["refusals"]))
    # One who reached no project is shown to administrators only.
    assert {row["project"] for row in server.api.get("/api/ui/producers")["results"]} == {"default"}

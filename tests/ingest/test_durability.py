"""What is left after the server is stopped, killed, short of disk, or told that a token is no good."""

import json
import sys

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.events import jsonl, mark, start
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
    assert server.api.upload(copy)["added"] == 6 - trace["mark_count"]
    only_trace(server, mark_count=6)


@pytest.mark.skipif(bool(POSTGRES_URL) or sys.platform != "linux", reason="limits the size of SQLite's files on Linux")
def test_with_a_full_disk_posts_are_refused_and_streams_wait_until_there_is_room(site):
    server = site.serve()
    process, events = psutil.Process(server.process.pid), run_of(2)
    with open_socket(server, "?source=patient") as connection:
        connection.send(json.dumps(events[0]))
        producer(server, "patient", lambda row: row["events"])
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
        connection.send(json.dumps(events[1]))
        refused = post(server, events[2:])
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert "disk is full" in refused.json()["detail"]
        assert server.api.traces()[0]["node_count"] == 1
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        only_trace(server, node_count=2)
    assert post(server, events[2:]).json()["added"] == 1
    assert "disk is full" in reasons(producer(server, "", lambda row: row["refusals"]))


def test_a_token_names_its_producer_and_revoking_it_ends_its_streams(team_server):
    server, site, events = team_server, team_server.site, run_of(2000)
    sending = site.run("token", "create", "ingest", "--scope", "ingest", check=True).stdout.strip()
    with pytest.raises(InvalidStatus):
        open_socket(server)
    with open_socket(server, additional_headers={"Authorization": f"Bearer {sending}"}) as connection:
        connection.send(json.dumps(events.pop(0)))
        producer(server, "ingest", lambda row: row["events"] == 1 and row["connected"])
        assert site.run("token", "revoke", "ingest").returncode == 0
        with pytest.raises(ConnectionClosed):
            wait_for(lambda: connection.send(json.dumps(events.pop())))
    assert "revoked" in reasons(producer(server, "ingest", lambda row: row["refusals"]))
    # One who reached no project is shown to administrators only.
    assert {row["project"] for row in server.api.get("/api/ui/producers")["results"]} == {"default"}

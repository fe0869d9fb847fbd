import json

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.events import jsonl, key, mark, start


def ask(socket, update=None):
    socket.send(json.dumps({"after": update["cursor"], "epoch": update["epoch"]} if update else {}))


def answer(socket):
    return json.loads(socket.recv(timeout=30))


def names(update):
    return [update["nodes"]["strings"][index] for index in update["nodes"]["name"]]


def test_a_viewer_gets_what_follows_its_cursor_however_late_it_asks(server):
    trace_id = server.api.load([start("a", 1)])
    with connect(f"{server.ws_url}/ws/view?trace={trace_id}", proxy=None) as socket:
        ask(socket)
        first = answer(socket)
        ask(socket, first)
        server.api.upload([mark("one", 2, "a")])
        second = answer(socket)
    for name in ("two", "three"):
        server.api.upload([mark(name, 3, "a")])
    with connect(f"{server.ws_url}/ws/view?trace={trace_id}", proxy=None) as socket:
        ask(socket, second)
        assert [names(first), names(second), names(answer(socket))] == [["a"], ["one"], ["two", "three"]]


def test_a_write_from_another_process_reaches_the_list(server, tmp_path):
    (tmp_path / "run.jsonl").write_bytes(jsonl([start("a", 1)]))
    with connect(f"{server.ws_url}/ws/list", proxy=None) as socket:
        ask(socket)
        answer(socket)
        assert server.site.run("import", tmp_path / "run.jsonl").returncode == 0
        ask(socket)
        assert answer(socket) == {"changed": True}


@pytest.mark.parametrize(("question", "code"), [("{}", 4404), ("[", 4400), ('{"after": "x"}', 4400)])
def test_a_deleted_trace_or_a_bad_question_closes_the_socket_with_its_reason(server, question, code):
    trace_id = server.api.load([start("a", 1)])
    with connect(f"{server.ws_url}/ws/view?trace={trace_id}", proxy=None) as socket:
        server.http.delete(f"/api/v1/traces/{trace_id}")
        socket.send(question)
        with pytest.raises(ConnectionClosed) as closed:
            answer(socket)
    assert closed.value.rcvd.code == code


def test_a_long_session_gets_a_large_answer_and_then_only_the_turns_that_changed(server):
    turns = [start(f"{number} {'long ' * 400}", number, "session") for number in range(400)]
    server.api.upload(turns)
    with connect(f"{server.ws_url}/ws/view?session={key('session')}", proxy=None, max_size=None) as socket:
        ask(socket)
        text = socket.recv(timeout=30)
        assert len(text) > 2**20
        ask(socket, json.loads(text))
        server.api.upload([start("between", 1.5, "session")])
        overview = answer(socket)["overview"]
    assert [trace["name"] for trace in overview["traces"]] == ["between"]
    assert (overview["places"], overview["trace_count"]) == ([2], 401)

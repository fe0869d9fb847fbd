import socket

import pytest

from tests.support.corpus import capture
from tests.support.producers import only_trace
from tests.support.relay_agent import TRANSPORTS, RelayAgent, stream_sink
from tests.support.servers import free_port, wait_for


def test_serve_imports_its_paths_prints_its_address_and_opens_the_trace(make_site, tmp_path):
    site = make_site(migrated=False)
    browser, opened, broken = tmp_path / "browser", tmp_path / "opened", tmp_path / "broken.jsonl"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}')
    browser.chmod(0o700)
    broken.write_text("{")
    site.env["BROWSER"], port = str(browser), free_port()
    server = site.start(port, "serve", capture("marks"), broken, "--port", port)
    [trace] = server.api.traces()
    assert wait_for(lambda: opened.exists() and opened.read_text()) == f"{server.url}{trace['url']}\n"
    assert f"is at {server.url}/" in server.log.read_text()
    assert "broken.jsonl" in server.log.read_text()


def test_a_busy_port_is_named_with_the_way_out(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = server.site.run("serve", "--no-browser", "--port", port)
    assert done.returncode == 1
    assert done.stderr.endswith(f"Port {port} is already in use. Choose another with --port.\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--follow"], "needs a file"), (["no-such-file"], "no-such-file"), (["--port=70000"], "--port")],
)
def test_a_wrong_call_is_explained(server, arguments, words):
    done = server.site.run("serve", "--no-browser", *arguments)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_runserver_migrates_serves_static_files_and_takes_every_transport(make_site, tmp_path):
    site = make_site(migrated=False)
    port = free_port()
    server = site.start(port, "runserver", port)
    assert server.http.get("/static/icon.svg").status_code == 200
    for transport in TRANSPORTS:
        with RelayAgent(tmp_path, stream_sink(server, transport)) as agent:
            agent.start_run(transport)
            trace = only_trace(server, name=transport, status="running")
        server.http.delete(f"/api/v1/traces/{trace['id']}")
    assert server.stop() == 0

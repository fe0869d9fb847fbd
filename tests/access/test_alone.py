"""The default mode, over a real socket: other sites' pages get nothing, and programs need no set-up."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.corpus import capture

FILE = {"file": ("run.jsonl", capture("marks").read_bytes())}


@pytest.mark.parametrize("path", ["/", "/healthz", "/api/v1/traces", "/static/icon.svg", "/ingest/atof"])
def test_a_rebound_name_reads_nothing(server, path):
    response = server.http.get(path, headers={"Host": f"rebound.example:{server.port}"})
    assert response.status_code == 400
    assert "RELAY_WEB_ALLOWED_HOSTS" in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
        {"Origin": ""},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_cannot_post(server, headers):
    assert server.http.post("/api/v1/imports", files=FILE, headers=headers).status_code == 403
    assert server.api.traces() == []


def test_programs_and_the_servers_own_pages_can_post(server):
    for headers in ({}, {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}, {"Authorization": "Bearer stray"}):
        assert server.http.post("/api/v1/imports", files=FILE, headers=headers).status_code == 201


@pytest.mark.parametrize(("destination", "status"), [("document", 200), ("iframe", 403), ("script", 403)])
def test_another_site_may_link_to_a_page_but_not_embed_it(server, destination, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
    assert server.http.get("/", headers=headers).status_code == status


def test_only_the_servers_own_pages_open_its_sockets(server):
    for origin in (None, server.url):
        with connect(f"{server.ws_url}/ws/list", origin=origin, proxy=None) as socket:
            socket.send("{}")
            assert "changed" in socket.recv(30)
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus, match="403"), connect(f"{server.ws_url}/ws/list", origin=origin, proxy=None):
            pass


@pytest.mark.parametrize("path", ["/", "/api/v1/traces", "/api/docs", "/nothing", "/api/nothing", "/static/icon.svg"])
def test_every_answer_carries_the_content_policy(server, path):
    headers = server.http.get(path).headers
    policy = headers["Content-Security-Policy"]
    assert all(part in policy for part in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"))
    assert "unsafe" not in policy
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "Access-Control-Allow-Origin" not in headers


def test_errors_are_pages_for_people_and_json_for_programs(server):
    page, answer = server.http.get("/nothing/<b>"), server.http.get("/api/v1/nothing")
    assert (page.status_code, answer.status_code) == (404, 404)
    assert "<h1>Nothing here</h1>" in page.text
    assert answer.json() == {"detail": "There is nothing at this address."}


def test_an_upload_past_the_limit_is_refused_by_its_header(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", "/api/v1/imports", headers={"Content-Length": str(2**40)})
    response = connection.getresponse()
    assert response.status == 413
    assert b"RELAY_WEB_MAX_UPLOAD_BYTES" in response.read()
    connection.close()


def test_a_chunked_body_is_counted(server):
    response = server.http.post("/healthz", content=(b"x" * 2**16 for _ in range(17)))
    assert response.status_code == 413


def test_a_real_page_of_another_origin_gets_nothing(server, page):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<a href="{server.url}/healthz">link</a>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    attempts = """async ([url, text]) => {
        const form = new FormData();
        form.append("file", new Blob([text]), "run.jsonl");
        const post = (path, body) => fetch(url + path, { method: "POST", mode: "no-cors", body }).catch(() => null);
        await post("/api/v1/imports", form);
        await post("/ingest/atof", text);
        const socket = new WebSocket(url.replace("http", "ws") + "/ws/list");
        return Promise.all([
            new Promise((done) => { socket.onopen = () => done("opened"); socket.onerror = () => done("refused"); }),
            fetch(url + "/api/v1/traces").then(() => "read", () => "refused"),
        ]);
    }"""
    assert page.evaluate(attempts, [server.url, capture("marks").read_text()]) == ["refused", "refused"]
    assert server.api.traces() == []
    with page.expect_response(f"{server.url}/healthz") as followed:
        page.get_by_role("link").click()
    assert followed.value.status == 200


def test_the_api_docs_work_offline_under_the_policy(server, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{server.url}/api/docs")
    page.locator(".opblock-get [data-path='/api/v1/traces']").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(lambda response: "/api/v1/traces" in response.url) as tried:
        page.get_by_role("button", name="Execute").click()
    assert tried.value.status == 200
    assert [url for url in asked if not url.startswith((server.url, "data:"))] == []

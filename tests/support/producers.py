"""Producers that are not Relay, and what a server says of them."""

import json
import socket
import uuid
from http.client import HTTPResponse

from websockets.sync.client import connect

from tests.support.events import jsonl
from tests.support.servers import wait_for


def fresh(events):
    """The events under new UUIDs. The shared server remembers deleted traces, and drops their events."""
    salt = uuid.uuid4()

    def renamed(event):
        ids = {name: event[name] and str(uuid.uuid5(salt, event[name])) for name in ("uuid", "parent_uuid")}
        return {**event, **ids}

    return [renamed(event) for event in events]


def post(server, events, query="", **options):
    content = events if isinstance(events, bytes) else jsonl(events)
    return server.http.post(f"/ingest/atof{query}", content=content, **options)


def open_socket(server, query="", **options):
    return connect(f"{server.ws_url}/ingest/atof{query}", proxy=None, ping_interval=None, compression=None, **options)


class RawRequest:
    """A request of which the test sends as much as it likes. It is chunked unless a length is given."""

    def __init__(self, server, path="/ingest/atof", **headers):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=30)
        self.begin(path, **headers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def begin(self, path, method="POST", **headers):
        headers = {"host": "localhost", **headers}
        if method == "POST" and "content_length" not in headers:
            headers["transfer_encoding"] = "chunked"
        lines = [
            f"{method} {path} HTTP/1.1",
            *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items()),
        ]
        self.socket.sendall("\r\n".join([*lines, "", ""]).encode())

    def chunk(self, data):
        """An empty one ends the body."""
        self.socket.sendall(b"%x\r\n%s\r\n" % (len(data), data))

    def response(self):
        response = HTTPResponse(self.socket)
        response.begin()
        return response

    def answer(self):
        response = self.response()
        return response.status, json.loads(response.read())


def only_trace(server, **expected):
    """Wait until there is one trace, and it has these fields."""

    def found():
        traces = server.api.traces()
        return len(traces) == 1 and expected.items() <= traces[0].items() and traces[0]

    return wait_for(found)


def producer(server, name, holds=lambda row: True):
    """Wait until the producers table has a row of this name for which the condition holds."""

    def found():
        rows = server.api.get("/api/ui/producers")["results"]
        return next((row for row in rows if row["name"] == name and holds(row)), None)

    return wait_for(found)


def reasons(row):
    return " ".join(refusal["reason"] for refusal in row["refusals"])

"""The public API, the same in the test's own process and over a real socket."""

import io
from pathlib import Path

from tests.support.events import jsonl


class Api:
    """`http` is Django's test client, or an httpx client."""

    def __init__(self, http):
        self.http = http

    def get(self, url):
        response = self.http.get(url)
        assert response.status_code == 200, response.content
        return response.json()

    def pages(self, url):
        results = []
        while url:
            page = self.get(url)
            results += page["results"]
            url = page["next"]
        return results

    def post_files(self, *files, url="/api/v1/imports"):
        """Each file is a path, bytes, a list of events, or (name, any of those). Gives the response."""
        streams = []
        for file in files:
            name, content = file if isinstance(file, tuple) else (getattr(file, "name", "upload"), file)
            if not isinstance(content, bytes):
                content = content.read_bytes() if isinstance(content, Path) else jsonl(content)
            streams.append(io.BytesIO(content))
            streams[-1].name = name
        if hasattr(self.http, "base_url"):
            return self.http.post(url, files=[("file", (stream.name, stream)) for stream in streams])
        return self.http.post(url, {"file": streams})

    def upload(self, *files):
        response = self.post_files(*files)
        assert response.status_code == 201, response.content
        return response.json()

    def load(self, *files):
        """Upload files that make one trace, and give its id."""
        [trace] = self.upload(*files)["traces"]
        return trace["id"]

    def traces(self, query=""):
        return self.pages(f"/api/v1/traces?{query}")

    def trace(self, trace_id):
        return self.get(f"/api/v1/traces/{trace_id}")

    def nodes(self, trace_id, kind=None):
        nodes = self.pages(f"/api/v1/traces/{trace_id}/nodes?limit=10000")
        return [node for node in nodes if kind in (None, node["kind"])]

    def node(self, trace_id, key):
        return self.get(f"/api/v1/traces/{trace_id}/nodes/{key}")

    def named(self, trace_id, name):
        """The first node of that name, with its payload."""
        return self.node(trace_id, next(node["key"] for node in self.nodes(trace_id) if node["name"] == name))

    def outline(self, trace_id):
        """The tree as lines: two spaces for each level, the name, and any flags in brackets."""
        depths, lines = {None: -1}, []
        for node in self.nodes(trace_id):
            depths[node["key"]] = depth = depths[node["parent"]] + 1
            lines.append("  " * depth + node["name"] + "".join(f" [{flag}]" for flag in node["flags"]))
        return lines

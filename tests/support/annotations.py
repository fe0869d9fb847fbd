"""Writes and reads annotations through the API."""

import json

from tests.support.events import end, mark, start


def run(name, parent=None, **fields):
    return [start(name, 0, parent, **fields), mark(f"{name}.mark", 1, name, data={"of": name}), end(name, 2, parent)]


def send(api, method, url, body=None):
    text = body if isinstance(body, str) else json.dumps(body)
    if hasattr(api.http, "base_url"):
        return api.http.request(method, url, content=text, headers={"Content-Type": "application/json"})
    return api.http.generic(method, url, text, content_type="application/json")


def annotate(api, trace_id, **body):
    response = send(api, "POST", f"/api/v1/traces/{trace_id}/annotations", body)
    assert response.status_code == 201, response.content
    return response.json()


def score(api, trace_id, name, value):
    return annotate(api, trace_id, score={"name": name, "value": value})


def annotations(api, trace_id):
    return api.pages(f"/api/v1/traces/{trace_id}/annotations")

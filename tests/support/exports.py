"""Exports, and what is compared across them."""

MARK_FIELDS = (
    *("key", "name", "category", "category_profile", "data", "data_schema", "metadata"),
    *("start", "parent", "flags", "severity"),
)


def export(api, trace_id, format_name, query=""):
    response = api.http.get(f"/api/v1/traces/{trace_id}/export/{format_name}?{query}")
    assert response.status_code == 200, response.content
    return body(response)


def body(response):
    return b"".join(response.streaming_content) if getattr(response, "streaming", False) else response.content


def details(api, trace_id, kind=None):
    return [api.node(trace_id, node["key"]) for node in api.nodes(trace_id, kind)]


def marks(api, trace_id):
    """All that a mark is, for each in tree order."""
    return [{name: mark[name] for name in MARK_FIELDS} for mark in details(api, trace_id, "mark")]


def empty_store(api):
    for trace in api.traces():
        assert api.http.delete(f"/api/v1/traces/{trace['id']}").status_code == 204

import time

from tests.support.producers import only_trace
from traces.ingest.sample import fresh_run
from traces.store.writer import Batch, write
from traces.tree.times import SECOND, format_time


def test_each_playing_is_a_whole_new_run_that_starts_now(api, project):
    now = time.time_ns()
    for _ in range(2):
        write(project.pk, [Batch([record for _, record in fresh_run(now)])], live=True)
    first, second = api.traces()
    assert api.outline(first["id"]) == api.outline(second["id"])
    assert not any("[" in line for line in api.outline(first["id"]))
    assert (first["start"], first["status"], first["error_count"]) == (format_time(now), "ok", 1)
    assert format_time(now + 10 * SECOND) < first["end"] < format_time(now + 15 * SECOND)
    assert first["usage"]["input_tokens"] and first["usage"]["cost_usd"] and first["mark_count"] > 20


def test_the_sample_can_be_opened_at_once_and_grows(server):
    started = server.http.post("/api/ui/sample")
    assert started.status_code == 201
    assert server.http.get(started.json()["url"]).status_code == 200
    only_trace(server, id=started.json()["id"], status="running", call_count=1)

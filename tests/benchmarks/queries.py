"""The list of traces, and the server at rest, over HTTP."""

import sys
import time

import psutil

from tests.benchmarks.runs import Run, save
from tests.benchmarks.table import MB, Row, analyse, median_seconds, scratch_site, show

LISTS = ["", "sort=-tokens", "q=lookup", "status=error", "mark=cache.hit", "model=gpt-4o&sort=name"]


def small_runs(count):
    run = Run(4)
    for number in range(count):
        parent = run.new_id()
        first, last = run.model_call(parent, []) if number % 2 else run.tool_call(parent)
        yield from (first, run.mark(first["uuid"], number), last)


def at_rest():
    with scratch_site() as site:
        began = time.perf_counter()
        server = site.serve()
        ready = time.perf_counter() - began
        server.http.get("/").raise_for_status()
        server.api.traces()
        memory = psutil.Process(server.process.pid).memory_info().rss
    yield Row("idle memory", f"{memory / MB:.0f} MB", "120 MB", memory < 120 * MB)
    yield Row("first start, until ready", f"{ready:.1f} s", "3 s", ready < 3)


def listing(count):
    with scratch_site() as site:
        site.run("import", save(site.folder / "runs.jsonl", small_runs(count)), check=True, timeout=None)
        analyse(site)
        api = site.serve().api
        times = {query: median_seconds(lambda query=query: api.get(f"/api/v1/traces?{query}")) for query in LISTS}
    slowest = max(times, key=times.get)
    yield Row(f"the list with {count:,} traces", f"{times[''] * 1000:.0f} ms", "200 ms", times[""] < 0.2)
    measured = f"{times[slowest] * 1000:.0f} ms (`{slowest}`)"
    yield Row("the slowest of five filters and sorts of it", measured, "200 ms", times[slowest] < 0.2)


def rows(quick):
    count = 5000 if quick else 100_000
    yield from listing(count)
    yield from at_rest()


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

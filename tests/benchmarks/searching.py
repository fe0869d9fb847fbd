"""Search in one trace and across many, and what keeping its text costs."""

import sys

from tests.benchmarks.live import delay_row, row_delays, send_file
from tests.benchmarks.runs import Run, save
from tests.benchmarks.table import MB, Row, analyse, median_seconds, scratch_site, seconds, show

SEARCHES = {"nothing has": "no such text", "one node has": "BENCH-AGENT", "most nodes have": "refund"}
NODES_PER_RUN = 100


def in_one_trace(count):
    with scratch_site() as site:
        site.run("import", save(site.folder / "run.jsonl", Run(1).with_nodes(count)), check=True, timeout=None)
        analyse(site)
        api = site.serve().api
        [trace] = api.traces()
        for kind, text in SEARCHES.items():
            taken = median_seconds(lambda text=text: api.get(f"/api/ui/search?trace={trace['id']}&q={text}"))
            yield Row(f"search {count:,} nodes for text that {kind}", f"{taken:.2f} s", "0.3 s", taken <= 0.3)


def many_runs(site, count):
    """Imports runs of 100 nodes each, and gives the size of the input."""
    run = Run(5)

    def events():
        for _ in range(count):
            run.implicit_root, run.root = run.new_id(), run.new_id()
            yield from run.with_nodes(NODES_PER_RUN)

    file = save(site.folder / "runs.jsonl", events())
    site.run("import", file, check=True, timeout=None)
    size = file.stat().st_size
    file.unlink()
    return size


def while_it_works(site, events, probes):
    """A server that has the whole store yet to analyse."""
    path, server = save(site.folder / "live.jsonl", Run().events(events)), site.serve()
    rate = events / seconds(lambda: send_file(server, "ndjson", path))
    delays = row_delays(server, lambda: range(probes))
    is_working = server.api.get("/api/v1/nodes?node.text=refund&limit=1")["pending"]
    server.stop()
    during = "while the analyser works" if is_working else "(the analyser had all but finished)"
    yield Row(f"live ingest of {events:,} events {during}", f"{rate:,.0f} events/s", "8,000 events/s", rate >= 8000)
    yield delay_row(f"an event sent, to its row in Chromium {during}", delays, 100)


def kept_row(what, kept, size):
    measured = f"{kept / MB:.1f} MB, {kept / size:.0%} of the input"
    return Row(f"what the analyser stores of {what}", measured, "under half", kept < size / 2)


def across_traces(count, events, probes):
    with scratch_site() as site:
        size, nodes = many_runs(site, count), f"{count * NODES_PER_RUN:,} nodes of {count:,} traces"
        yield from while_it_works(site, events, probes)
        yield kept_row("those traces", analyse(site)[1], size + (site.folder / "live.jsonl").stat().st_size)
        api = site.serve().api
        for work, query, target in (
            (f"search {nodes} for an absent word", "nodes?node.text=no such text", 2),
            ("the same for an absent phrase of common words", "nodes?node.text=write agent.", 2),
            ("the first page of nodes with a common word", "nodes?node.text=refund", 0.3),
            ("the list of traces with an absent word", "traces?text=no such text", 2),
            ("the list of traces with a common word, all counted", "traces?text=refund", 2),
        ):
            assert not api.get(f"/api/v1/{query}")["pending"]
            taken = median_seconds(lambda query=query: api.get(f"/api/v1/{query}"))
            yield Row(work, f"{taken:.2f} s", f"{target} s", taken <= target)


def rows(quick):
    yield from in_one_trace(5000 if quick else 100_000)
    yield from across_traces(200, 5000, 30) if quick else across_traces(10_000, 50_000, 150)


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

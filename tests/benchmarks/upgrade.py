"""A store of the first release comes up to date, and a run of long calls is rebuilt, each beside live producers."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.benchmarks import released_store
from tests.benchmarks.live import RELAYS_TIMEOUT_MILLIS
from tests.benchmarks.runs import Run, save
from tests.benchmarks.table import MB, Row, scratch_site, seconds, show
from tests.support.producers import post
from tests.support.relay_agent import RelayAgent, stream_sink

_MARKS_AT_ONCE = 2
_PAUSE_SECONDS = 0.2


def _beside_producers(server, root, begin, is_done):
    """The real Relay sends a run by http_post, and marks are posted into the trace of `root`, until the work is done.

    `begin` gives the process that does the work. Gives the seconds, its peak memory, and the producers' rows.
    """
    sink = stream_sink(server, "http_post", timeout_millis=RELAYS_TIMEOUT_MILLIS)
    run, waits, peak = Run(), [], 0
    with RelayAgent(server.site.folder, sink) as agent:
        agent.start_run("beside")
        began, worker = time.perf_counter(), psutil.Process(begin().pid)
        while not is_done():
            agent.do(f"for n in range({_MARKS_AT_ONCE}): scope.event('tick', data='word ' * 130)")
            waits.append(seconds(lambda: post(server, [run.mark(root, len(waits))]).raise_for_status()))
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, worker.memory_info().rss)
            time.sleep(_PAUSE_SECONDS)
        took = time.perf_counter() - began
        agent.end_run()
        agent.exit()
    [trace] = server.api.traces("q=beside")
    sent, stored = _MARKS_AT_ONCE * len(waits), trace["mark_count"]
    longest = f"{max(waits):.2f} s, of {len(waits):,} events"
    producers = [
        Row("marks that Relay sent by http_post meanwhile", f"{stored:,} of {sent:,} stored", "all", stored == sent),
        Row("longest wait of a producer that adds to the largest trace", longest, "under 1 s", max(waits) < 1),
    ]
    return took, peak, producers


def upgrade(runs, runs_in_one):
    with scratch_site(DATABASE_URL="") as site:
        root = released_store.build(site, runs, runs_in_one)
        nodes = runs * released_store.NODES_PER_RUN - runs_in_one + 1
        ready = seconds(site.serve)
        [server] = site.servers
        yield Row(f"first start on {nodes:,} nodes of the first release", f"{ready:.1f} s", "3 s", ready < 3)

        def is_done():
            """The two traces that the producers feed always have new events to look for findings in."""
            return server.api.get("/api/v1/traces?limit=1")["pending"] <= 2

        took, peak, producers = _beside_producers(server, root, lambda: server.process, is_done)
        traces = server.api.traces("q=bench-agent&limit=10000")
        # Each turn has six nodes, two of them tool calls, which the first release did not count.
        is_whole = sum(trace["tool_count"] for trace in traces) == runs * (released_store.NODES_PER_RUN // 6) * 2
        work = f"their upgrade, with {max(trace['node_count'] for trace in traces):,} in one trace"
        measured = f"{took:.0f} s; peak {peak / MB:.0f} MB; {'all' if is_whole else 'NOT all'} up to date"
        yield Row(work, measured, "400 MB", is_whole and peak < 400 * MB)
        yield from producers


def rebuild(calls):
    with scratch_site() as site:
        run = Run(3)
        file = save(site.folder / "history.jsonl", run.conversation(calls))
        size = file.stat().st_size
        site.run("import", file, check=True, timeout=None)
        file.unlink()
        server, commands = site.serve(), []

        def begin():
            commands.append(subprocess.Popen(site.command("rebuild"), env=site.env, stdout=subprocess.DEVNULL))
            return commands[0]

        took, peak, producers = _beside_producers(server, run.root, begin, lambda: commands[0].poll() is not None)
        assert commands[0].returncode == 0
        peak = max(peak, psutil.Process(server.process.pid).memory_info().rss)  # it takes its share of the work
        work = f"rebuild of {calls:,} calls that repeat the history, {size / MB:,.0f} MB"
        yield Row(work, f"{took:.0f} s; peak {peak / MB:.0f} MB", "400 MB", peak < 400 * MB)
        yield from producers


def rows(quick):
    yield from upgrade(300, 100) if quick else upgrade(10_070, 2_530)
    yield from rebuild(200 if quick else 2000)


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

"""Live ingest: its rate, what a burst loses, the delay to a row in Chromium, and many producers and viewers at once."""

import itertools
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.benchmarks.runs import Run, lines, save
from tests.benchmarks.table import MB, Row, percentile, scratch_site, show
from tests.support import browser as chromium
from tests.support.producers import RawRequest, open_socket, post
from tests.support.relay_agent import TRANSPORTS, RelayAgent, stream_sink
from tests.support.servers import wait_for

RELAYS_TIMEOUT_MILLIS = 3000
EVENTS_PER_SECOND = 20
_NOTE_ROWS = """
window.shown = {};
new MutationObserver(() => requestAnimationFrame(() => {
  for (const row of document.querySelectorAll('[role=treeitem]')) window.shown[row.dataset.key] ??= Date.now();
})).observe(document.body, {childList: true, subtree: true, attributeFilter: ['data-key']});
"""


@contextmanager
def _server():
    with scratch_site() as site:
        yield site.serve()


def _node_count(server):
    return sum(trace["node_count"] for trace in server.api.traces())


def _settled_node_count(server):
    """Once it has stood still for two seconds."""
    count = None
    while count != (count := _node_count(server)):
        time.sleep(2)
    return count


def send_file(server, transport, path):
    with path.open("rb") as file:
        if transport == "websocket":
            with open_socket(server, close_timeout=600) as socket:
                for line in file:
                    socket.send(line[:-1], text=True)
            return
        with RawRequest(server) as request:
            request.socket.settimeout(600)
            for line in file:
                request.chunk(line)
            request.chunk(b"")
            request.response()


def rate(transport, count):
    """One trace. The clock runs from the first byte until the last event can be queried."""
    with _server() as server, ThreadPoolExecutor() as pool:
        path = save(server.site.folder / "run.jsonl", Run().events(count))
        process, peak, progress = psutil.Process(server.process.pid), 0, [(time.perf_counter(), 0)]
        sending = pool.submit(send_file, server, transport, path)
        while not (traces := server.api.traces()) or traces[0]["status"] != "ok":
            progress.append((time.perf_counter(), traces[0]["node_count"] if traces else 0))
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.2)
        progress.append((time.perf_counter(), traces[0]["node_count"]))
        sending.result()

    def between(low, high):
        (began, before), (ended, after) = (
            next(p for p in progress if p[1] >= s * progress[-1][1]) for s in (low, high)
        )
        return (after - before) / progress[-1][1] * count / (ended - began)

    whole, first, last = between(0, 1), between(0, 0.2), between(0.8, 1)
    measured = f"{whole:,.0f} events/s; first fifth {first:,.0f}, last fifth {last:,.0f}; peak {peak / MB:.0f} MB"
    return Row(f"live ingest over {transport}, {count:,} events", measured, "8,000 events/s", min(whole, last) >= 8000)


def burst(transport, count):
    """The real Relay emits as fast as it can and exits, with its default timeout."""
    with _server() as server:
        sink = stream_sink(server, transport, timeout_millis=RELAYS_TIMEOUT_MILLIS)
        with RelayAgent(server.site.folder, sink) as agent:
            agent.start_run()
            agent.do(f"for n in range({count - 2}): scope.event('tick', data={{'n': n, 'text': 'word ' * 130}})")
            agent.end_run()
            agent.exit()
        stored = _settled_node_count(server) + (server.api.traces()[0]["status"] == "ok")
    return Row(f"a burst from Relay over {transport}, then exit", f"{stored:,} of {count:,}", "all", stored == count)


def row_delays(server, keep_sending):
    """Milliseconds from the sending of each event to the frame that has its row."""
    run, sent = Run(), {}
    run.now = time.time_ns()
    events = run.events(10**9)
    post(server, [next(events)])
    [trace] = [trace for trace in server.api.traces() if trace["root"] == run.root]
    with sync_playwright() as playwright, open_socket(server) as socket:
        page = chromium.launch(playwright).new_page(viewport={"width": 1400, "height": 900})
        page.goto(server.url + trace["url"])
        page.get_by_role("treeitem").first.wait_for()
        page.evaluate(_NOTE_ROWS)
        time.sleep(1)
        for _ in keep_sending():
            run.now = time.time_ns() - 20 * 10**6
            event = next(events)
            sent.setdefault(event["uuid"], time.time() * 1000)
            socket.send(next(lines([event])), text=True)
            time.sleep(run.random.uniform(0, 2 / EVENTS_PER_SECOND))
        time.sleep(3)
        shown = page.evaluate("window.shown")
    return [shown.get(key, float("inf")) - at for key, at in sent.items()]


def delay_row(work, delays, target):
    high = percentile(delays, 0.95)
    measured = f"{high:.0f} ms at the 95th percentile; median {percentile(delays, 0.5):.0f} ms; {len(delays)} rows"
    return Row(work, measured, f"under {target} ms", high < target)


def delay(count):
    with _server() as server:
        return delay_row("an event sent, to its row in Chromium", row_delays(server, lambda: range(count)), 100)


def delay_during_import(count, way):
    with _server() as server, ThreadPoolExecutor() as pool:
        site = server.site
        path = save(site.folder / "large.jsonl", Run().events(count))

        def upload():
            with path.open("rb") as file:
                server.http.post("/api/v1/imports", files={"file": file}, timeout=None).raise_for_status()

        def command():
            subprocess.run(site.command("import", path), env=site.env, capture_output=True, check=True)

        def while_importing():
            importing = pool.submit(upload if way == "upload" else command)
            yield from itertools.takewhile(lambda _: not importing.done(), itertools.count())
            importing.result()

        return delay_row(f"the same while {count:,} events come by {way}", row_delays(server, while_importing), 500)


def _view(server, trace_id, seen, stop):
    """Follows a trace as a page does."""
    with connect(f"{server.ws_url}/ws/view?trace={trace_id}", proxy=None, max_size=None) as socket:
        socket.send("{}")
        while not stop.is_set():
            with suppress(TimeoutError):
                update = json.loads(socket.recv(timeout=1))
                seen.update(update["nodes"]["key"])
                socket.send(json.dumps({"after": update["cursor"], "epoch": update["epoch"]}))


def crowd(size, seconds):
    """Real Relay processes on all three transports, each watched through a viewer socket."""
    marks, stop = seconds * EVENTS_PER_SECOND, threading.Event()
    with _server() as server, ExitStack() as stack, ThreadPoolExecutor(size) as pool:
        stack.callback(stop.set)
        sinks = [stream_sink(server, TRANSPORTS[n % 3], timeout_millis=RELAYS_TIMEOUT_MILLIS) for n in range(size)]
        agents = [stack.enter_context(RelayAgent(server.site.folder, sink)) for sink in sinks]
        for agent in agents:
            agent.start_run()
        wait_for(lambda: len(server.api.traces()) == size)
        views = {trace["id"]: set() for trace in server.api.traces()}
        for trace_id, seen in views.items():
            pool.submit(_view, server, trace_id, seen, stop)
        step = f"scope.event('tick', data='word ' * 130); time.sleep({1 / EVENTS_PER_SECOND})"
        for agent in agents:
            agent.begin(f"for _ in range({marks}): {step}\nscope.pop(run)")
            agent.process.stdin.close()
        for agent in agents:
            agent.exit()
        stored, sent = _settled_node_count(server), size * (marks + 1)
        stop.set()
    viewed = sum(map(len, views.values()))
    work = f"{size} producers at {EVENTS_PER_SECOND} events/s and {size} viewer sockets, for {seconds} s"
    return Row(work, f"of {sent:,} nodes, {stored:,} stored and {viewed:,} seen", "none lost", sent == stored == viewed)


def rows(quick):
    large = 50_000 if quick else 1_000_000
    for transport in ("ndjson", "websocket"):
        yield rate(transport, large)
    yield from (burst("ndjson", 20_000), burst("websocket", 20_000), burst("http_post", 1000))
    yield delay(100 if quick else 600)
    for way in ("command", "upload"):
        yield delay_during_import(large, way)
    yield crowd(20, 5 if quick else 60)


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

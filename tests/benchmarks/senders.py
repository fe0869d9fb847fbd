"""Senders that ask too much, at the usual size and at ten times that, and what a plain producer meets meanwhile."""

import gzip
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.benchmarks.memory import peak_so_far
from tests.benchmarks.runs import Run, lines
from tests.benchmarks.table import MB, Row, scratch_site, seconds, show
from tests.support import otlp

PROTOBUF = {"content-type": "application/x-protobuf"}
MOST_MEMORY = 400 * MB
LONGEST_WAIT = 1.0


def _delimited(field, content):
    size, length = len(content), bytearray()
    while size >= 0x80:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([field << 3 | 2, *length, size]) + content


def _request(spans):
    return _delimited(1, _delimited(2, spans))


def empty_objects(count):
    """Events of at most 20 million each, since a longer one is refused for its bytes."""
    run, each = Run(), min(count, 20_000_000)
    event = next(lines([run.event("many", run.root, "@")])).replace(b'"@"', b"[" + b"{}," * (each - 1) + b"{}]")
    return [("/ingest/atof", event, {})] * (count // each)


def empty_spans(count):
    return [("/v1/traces", gzip.compress(_request(b"\x12\x00" * count)), PROTOBUF | {"content-encoding": "gzip"})]


def parentless_spans(count):
    """One trace id, in requests of 5,000."""
    first = otlp.as_message(otlp.traces(otlp.span("work", 1, 2))).resource_spans[0].scope_spans[0].spans[0]

    def span(number):
        first.span_id = (number + 1).to_bytes(8)
        first.start_time_unix_nano += 1
        return _delimited(2, first.SerializeToString())

    parts = (range(at, min(at + 5000, count)) for at in range(0, count, 5000))
    return [("/v1/traces", _request(b"".join(map(span, part))), PROTOBUF) for part in parts]


LOADS = {
    "{:,} empty objects in events of up to 60 MB": (empty_objects, 20_000_000, 413),
    "a gzip body of {:,} empty spans": (empty_spans, 2_000_000, 413),
    "{:,} parentless spans of one trace id": (parentless_spans, 20_000, 200),
}


def _endure(requests):
    """The statuses, the seconds, the peak of memory, and the longest that another's event or span waited."""
    with scratch_site() as site, ThreadPoolExecutor(1) as pool:
        server, run = site.serve(), Run()
        process, peak, waits, statuses = psutil.Process(server.process.pid), 0, [], set()

        def send(path, body, headers):
            return server.http.post(path, content=body, headers=headers, timeout=None)

        def beside():
            span = otlp.as_protobuf(otlp.traces(otlp.span(run.new_id(), 1, 2, traceId="ab" * 16)))
            for path, body in (("/ingest/atof", next(lines([run.mark(run.root, 0)]))), ("/v1/traces", span)):
                yield send(f"{path}?source=plain", body, PROTOBUF).raise_for_status().elapsed.total_seconds()

        list(beside())
        loading = pool.submit(seconds, lambda: statuses.update(send(*each).status_code for each in requests))
        while not (waits and loading.done()):
            waits += beside()
            peak = max(peak, peak_so_far(process))
            time.sleep(0.02)
        return statuses, loading.result(), max(peak, peak_so_far(process)), max(waits)


def rows(quick):
    for name, (make, usual, expected) in LOADS.items():
        for count in (usual,) if quick else (usual, 10 * usual):
            statuses, took, peak, wait = _endure(make(count))
            answered = " and ".join(map(str, sorted(statuses)))
            measured = f"{answered} in {took:.1f} s; peak {peak / MB:.0f} MB; another sender waits up to {wait:.2f} s"
            met = statuses == {expected} and peak < MOST_MEMORY and wait < LONGEST_WAIT
            yield Row(name.format(count), measured, f"{expected}; under 400 MB; under 1 s", met)


if __name__ == "__main__":
    show(rows(quick="--quick" in sys.argv))

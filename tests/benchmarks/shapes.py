"""Traces of extreme shapes: each is imported, opened, exported and deleted, at two sizes to show how time grows."""

import sys

from tests.benchmarks.runs import Run, save
from tests.benchmarks.table import Row, scratch_site, seconds, show

FORMATS = ("atof", "atif", "otlp", "markdown", "html")
VIEWS = ("update", "conversation", "marks", "metrics")


def _start(run, uuid, parent):
    return run.half("start", uuid, "step", "function", parent, None)


def chain(run, count):
    ids = [run.implicit_root, *(run.new_id() for _ in range(count))]
    return (_start(run, ids[n + 1], ids[n]) for n in range(count))


def children(run, count):
    return run.within_root(_start(run, run.new_id(), run.root) for _ in range(count))


def lone_scopes(run, count):
    return (_start(run, run.new_id(), run.implicit_root) for _ in range(count))


def loop(run, count):
    ids = [run.new_id() for _ in range(count)]
    return (_start(run, ids[n], ids[n - 1]) for n in range(count))


SHAPES = {
    "a chain {:,} scopes deep": (chain, 50_000),
    "{:,} children of one scope": (children, 200_000),
    "{:,} one-node traces in one file": (lone_scopes, 100_000),
    "a loop of {:,} parents": (loop, 50_000),
}


def _life_of(shape, count):
    """Seconds for each stage."""
    with scratch_site() as site:
        file = save(site.folder / "shape.jsonl", shape(Run(1), count))
        server = site.serve()
        stages = {"import": seconds(lambda: site.run("import", file, check=True, timeout=None))}
        trace = server.api.get("/api/v1/traces?limit=1")["results"][0]
        url = f"/api/v1/traces/{trace['id']}"

        def fetch(*urls):
            return seconds(lambda: [server.http.get(each, timeout=None).raise_for_status() for each in urls])

        page = f"trace={trace['id']}"
        ids = "+".join(map(str, server.api.get(f"/api/ui/update?{page}")["nodes"]["id"][-50:]))
        stages["open"] = fetch(f"{url}/nodes", *(f"/api/ui/{view}?{page}&ids={ids}" for view in VIEWS))
        stages["five exports"] = fetch(*(f"{url}/export/{name}" for name in FORMATS))
        stages["delete"] = seconds(lambda: server.http.delete(url).raise_for_status())
    return stages


def rows(quick):
    for work, (shape, count) in SHAPES.items():
        count //= 20 if quick else 1
        small, full = _life_of(shape, count // 4), _life_of(shape, count)
        growth = sum(full.values()) / sum(small.values())
        measured = ", ".join(f"{stage} {time:.1f} s" for stage, time in full.items())
        yield Row(work.format(count), f"{measured}; {growth:.1f} times a quarter's", "not quadratic", growth < 8)


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

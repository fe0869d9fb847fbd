"""A large SQLite store as the first release leaves it: its tables, and the rows that it made of made-up runs.

One run's rows are written here, and SQLite copies them under new ids, which is far quicker than an import.
"""

import sqlite3
from contextlib import closing

import msgspec

from tests.benchmarks.runs import Run
from traces.tree.times import parse_time

NODES_PER_RUN = 199
_ROOT_IDS, _OTHER_IDS = "00000000-0000-7000", "00000000-0001-7000"
_NUMBERS_PER_RUN = 1000
_FIGURES = ("mark_count", "error_count", "call_count", "input_tokens", "output_tokens")


class _Template(Run):
    """The root and its unseen parent have ids that begin otherwise, so that a copy can keep them or not."""

    def new_id(self):
        return (_OTHER_IDS if hasattr(self, "root") else _ROOT_IDS) + super().new_id()[len(_ROOT_IDS) :]


def _rows(run):
    """Records, nodes and the trace."""
    records, nodes = [], {}
    events = list(run.with_nodes(NODES_PER_RUN))
    for number, event in enumerate(events, 1):
        key, time, half = event["uuid"], parse_time(event["timestamp"]), event.get("scope_category", "mark")
        body = msgspec.json.encode(event)
        records.append({"id": number, "key": key, "form": "atof", "slot": half, "source": 1, "packed": 0, "body": body})
        if half == "end":
            usage = (event["data"] or {}).get("usage", {})
            nodes[key] |= {"end": time, "status": event["metadata"]["otel.status_code"].lower()}
            nodes[key] |= {"input_tokens": usage.get("prompt_tokens"), "output_tokens": usage.get("completion_tokens")}
            continue
        node_id, parent = len(events) + len(nodes) + 1, nodes.get(event["parent_uuid"])
        nodes[key] = {
            **{name: event[name] for name in ("kind", "name", "category")},
            **{"id": node_id, "key": key, "trace_id": len(events) + 1, "version": node_id + NODES_PER_RUN},
            **{"parent_id": parent and parent["id"], "parent_key": event["parent_uuid"]},
            **{"anchor": None if parent else event["parent_uuid"], "status": "unset", "flags": 0},
            **{"start": time, "at": time, "position": 0, "model": (event["category_profile"] or {}).get("model_name")},
        }
    root, calls = nodes[run.root], [node for node in nodes.values() if node["category"] == "llm"]
    prompt = next(event for event in events if event["category"] == "llm")["data"]["content"]["messages"][0]["content"]
    prompt = prompt[:199] + "…"
    searched = (root["name"], prompt, run.implicit_root, root["name"], "gpt-4o")
    trace = {
        **{"id": root["id"], "version": _NUMBERS_PER_RUN, "epoch": 0, "received": run.now, "live_until": 0},
        **{"pinned": False, "root": run.root, "session": run.implicit_root, "agent": root["name"], "at": root["at"]},
        **{f"root_{name}": root[name] for name in ("name", "status", "start", "end")},
        **{"prompt": prompt, "prompt_order": f"{calls[0]['at'] + 2**63:020d}{0:020d}{calls[0]['key']}"},
        **{"first": root["start"], "last": root["end"], "model_names": '["gpt-4o"]', "folded": "\n".join(searched)},
        **{"node_count": len(nodes), "open_count": 0, "call_count": len(calls)},
        "mark_count": sum(node["kind"] == "mark" for node in nodes.values()),
        "error_count": sum(node["status"] == "error" for node in nodes.values()),
        **{name: sum(call[name] for call in calls) for name in ("input_tokens", "output_tokens")},
    }
    return {"record": records, "node": list(nodes.values()), "trace": [trace]}


def _copy(database, table, copies, root_id, *, joined):
    """Copies of the first run: each a trace, or `joined` to the first as more turns under its root."""

    def renamed(column):
        for prefix in (_OTHER_IDS,) if joined else (_OTHER_IDS, _ROOT_IDS):
            column = f"replace({column}, '{prefix}', printf('%08x', copy) || '{prefix[8:]}')"
        return column

    def value(name):
        if name in ("id", "version", "received") or (name in ("parent_id", "trace_id") and not joined):
            return f"{name} + copy * {_NUMBERS_PER_RUN}"
        if name == "parent_id":
            return f"CASE parent_id WHEN {root_id} THEN parent_id ELSE parent_id + copy * {_NUMBERS_PER_RUN} END"
        if name in ("key", "parent_key", "anchor", "root", "session", "prompt_order", "folded"):
            return renamed(name)
        return f"CAST({renamed('CAST(body AS TEXT)')} AS BLOB)" if name == "body" else f'"{name}"'

    names = [name for _, name, *_ in database.execute(f"PRAGMA table_info(traces_{table})")]
    database.execute(
        f"""WITH RECURSIVE copies(copy) AS (SELECT ?1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < ?2)
        INSERT INTO traces_{table} SELECT {", ".join(map(value, names))} FROM copies CROSS JOIN first_{table}
        {f"WHERE key NOT LIKE '{_ROOT_IDS}%'" if joined else ""}""",
        (copies[0], copies[-1]),
    )


def build(site, runs, runs_in_one):
    """Gives the key of the root of the one large trace, which is as long as `runs_in_one` of the other runs."""
    site.run("migrate", "traces", "0002", check=True)
    run = _Template(1)
    tables = _rows(run)
    root_id = tables["trace"][0]["id"]
    with closing(sqlite3.connect(site.folder / "data/relay-web.sqlite3")) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
        for table, rows in tables.items():
            for row in rows:
                names = ", ".join(f'"{name}"' for name in row)
                insert = f"INSERT INTO traces_{table} (project_id, {names}) VALUES (1{', ?' * len(row)})"
                database.execute(insert, list(row.values()))
            database.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM traces_{table}")
            if table != "trace":
                _copy(database, table, range(1, runs_in_one), root_id, joined=True)
            _copy(database, table, range(runs_in_one, runs), root_id, joined=False)
        figures = ", ".join(f"{name} = {name} * ?1" for name in _FIGURES)
        figures += ", node_count = (node_count - 1) * ?1 + 1, version = version * ?1"
        database.execute(f"UPDATE traces_trace SET {figures} WHERE id = ?2", (runs_in_one, root_id))
        database.execute("UPDATE traces_project SET counter = ?", (runs * _NUMBERS_PER_RUN,))
        database.commit()
        database.execute("PRAGMA journal_mode = WAL")
    return run.root

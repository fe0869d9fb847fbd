"""The least that an importer must do: parse each event, keep its text, and upsert its node. Takes FILE DATABASE."""

import sqlite3
import sys
import time
from itertools import islice
from pathlib import Path

from msgspec.json import decode

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE record (uuid TEXT, half TEXT, body BLOB, UNIQUE (uuid, half));
CREATE TABLE node (uuid TEXT PRIMARY KEY, parent TEXT, kind TEXT, name TEXT, category TEXT, start TEXT, "end" TEXT);
"""
UPSERT = """INSERT INTO node VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET start = coalesce(start, excluded.start), "end" = coalesce("end", excluded."end")"""


def load(file, database):
    store = sqlite3.connect(database)
    store.executescript(SCHEMA)
    with Path(file).open("rb") as stream:
        while lines := list(islice(stream, 5000)):
            records, nodes = [], []
            for line in lines:
                event = decode(line)
                half, stamp = event.get("scope_category", "mark"), event["timestamp"]
                records.append((event["uuid"], half, line))
                times = (None, stamp) if half == "end" else (stamp, None)
                nodes.append((*map(event.get, ("uuid", "parent_uuid", "kind", "name", "category")), *times))
            with store:
                store.executemany("INSERT OR IGNORE INTO record VALUES (?, ?, ?)", records)
                store.executemany(UPSERT, nodes)
    store.close()


if __name__ == "__main__":
    began = time.perf_counter()
    load(*sys.argv[1:])
    print(time.perf_counter() - began)

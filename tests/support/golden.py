"""The store that the first release wrote. tests/data/golden/README.md says what is in it."""

import gzip
import json
import sqlite3
from contextlib import closing

from tests.support.corpus import ROOT

GOLDEN = ROOT / "tests/data/golden/release-1"
IDS = json.loads((GOLDEN / "ids.json").read_text())
_TABLES = ("project", "record", "node", "trace", "tombstone", "share")


def install_database(site):
    """Give a site with no store the released database. PostgreSQL gets its rows, in the tables of that release."""
    file = site.folder / "data/relay-web.sqlite3"
    file.parent.mkdir()
    file.write_bytes(gzip.decompress((GOLDEN / "store.sqlite3.gz").read_bytes()))
    if site.database:
        migrated = site.run("migrate", "traces", "0002")
        assert migrated.returncode == 0, migrated.stderr
        _copy_rows(file, site.env["RELAY_WEB_DATABASE_URL"])
        file.unlink()


def load_rows(name):
    """Put a released database's rows into the test's own store, as the migrations would leave them."""
    from traces.store import sql

    with closing(sqlite3.connect(":memory:")) as source:
        source.deserialize(gzip.decompress((GOLDEN / name).read_bytes()))
        sql.run("DELETE FROM traces_project")
        for table in ("project", "record", "node", "trace"):
            rows = source.execute(f"SELECT * FROM traces_{table}")
            names = [{"labels": "run_facts"}.get(column[0], column[0]) for column in rows.description]
            typed = (
                [bool(value) if name == "pinned" else value for name, value in zip(names, row, strict=True)]
                for row in rows
            )
            sql.with_rows(sql.insertion(f"traces_{table}", names), typed)


def _copy_rows(file, url):
    import psycopg

    with closing(sqlite3.connect(file)) as source, psycopg.connect(url) as target:
        target.execute("DELETE FROM traces_project")
        for table in _TABLES:
            rows = source.execute(f"SELECT * FROM traces_{table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with target.cursor().copy(f"COPY traces_{table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for table in ("project", "tombstone", "share"):
            target.execute(
                f"SELECT setval(pg_get_serial_sequence('traces_{table}', 'id'), max(id)) FROM traces_{table}"
            )

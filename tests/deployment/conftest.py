import uuid

import pytest

from tests.support.postgres import Postgres
from tests.support.servers import free_port
from tests.support.services import require


@pytest.fixture(scope="session")
def postgres():
    """One of the tests' own, whichever database the suite runs on, since they stop it."""
    require("postgres", "psycopg")
    with Postgres(free_port()) as started:
        yield started


@pytest.fixture
def database_url(postgres):
    import psycopg

    name = f"site_{uuid.uuid4().hex}"
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    return f"{postgres.url.rpartition('/')[0]}/{name}"

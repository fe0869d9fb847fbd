"""Several server processes on PostgreSQL and Redis, and what happens when one of them goes away."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.corpus import capture
from tests.support.events import end, jsonl, key, mark, start
from tests.support.relay_agent import RelayAgent, stream_sink
from tests.support.servers import free_port, wait_for
from tests.support.services import Redis, require


@pytest.fixture
def redis(tmp_path):
    require("redis-server", "channels_redis")
    with Redis(tmp_path, free_port()) as started:
        yield started


def post(server, *events):
    assert server.http.post("/ingest/atof", content=jsonl(events)).is_success


def expect_rows(page, *rows):
    """Each row is a name and a depth."""
    expect(page.locator(f"[role=treeitem][data-key='{key(rows[-1][0])}']")).to_be_visible()
    wanted = [[key(name), str(depth)] for name, depth in rows]
    shown = "rows => rows.map(row => [row.dataset.key, row.getAttribute('aria-level')])"
    wait_for(lambda: page.get_by_role("treeitem").evaluate_all(shown) == wanted)


def test_two_processes_make_one_exact_tree_through_a_kill_and_a_restart_of_redis(
    make_site, database_url, redis, new_page
):
    from redis import Redis as Client

    def subscribers():
        with Client(port=redis.port, host="127.0.0.1") as client:
            return client.pubsub_numsub("relay-web__group__changes")[0][1]

    site = make_site(DATABASE_URL=database_url, REDIS_URL=redis.url)
    first, second = site.serve(), site.serve()
    wait_for(lambda: subscribers() == 2)
    post(second, start("child", 1, "parent"), mark("one", 2, "child"))
    [trace] = first.api.traces()
    pages = [new_page(), new_page()]
    for page, server in zip(pages, (first, second), strict=True):
        page.goto(server.url + trace["url"])
        expect_rows(page, ("child", 1), ("one", 2))

    post(first, start("parent", 0, None))
    rows = [("parent", 1), ("child", 2), ("one", 3)]
    for page in pages:
        expect_rows(page, *rows)

    redis.stop()
    post(first, mark("two", 3, "child"))
    rows.append(("two", 3))
    expect_rows(pages[1], *rows)

    first.kill()
    post(second, end("child", 4, "parent"), mark("three", 5, "parent"))
    first.start()  # while Redis is still away
    redis.start()
    wait_for(lambda: subscribers() == 2)
    with Client(port=redis.port, host="127.0.0.1") as client, client.pubsub(ignore_subscribe_messages=True) as heard:
        heard.subscribe("relay-web__group__changes")
        wait_for(lambda: subscribers() == 3)
        post(second, mark("four", 6, "parent"), end("parent", 7, None))
        wait_for(heard.get_message)
    for page in pages:
        expect_rows(page, *rows, ("three", 2), ("four", 2))
    assert first.api.nodes(trace["id"]) == second.api.nodes(trace["id"])
    assert [(each["status"], each["node_count"]) for each in first.api.traces()] == [("ok", 6)]


def test_without_its_database_the_server_claims_nothing_and_recovers(make_site, postgres, database_url, tmp_path):
    site = make_site(DATABASE_URL=database_url, AUTH="1")
    headers = {"Authorization": f"Bearer {site.run('token', 'create', 'all', '--scope', 'write').stdout.strip()}"}
    server = site.serve()
    server.http.headers.update(headers)
    post(server, start("before", 0, None))
    with RelayAgent(tmp_path, stream_sink(server, "ndjson", headers=headers)) as agent:
        agent.start_run("streamed")
        wait_for(lambda: len(server.api.traces()) == 2)
        postgres.stop()
        try:
            agent.mark("sent meanwhile")
            answers = [
                server.http.post("/ingest/atof", content=jsonl([start("refused", 1, None)])),
                server.http.post(
                    "/v1/traces", json=json.loads(capture("marks", "otlp.full.inherit.json").read_bytes())
                ),
                server.api.post_files([start("refused", 1, None)]),
                *map(server.http.get, ("/api/v1/traces", "/healthz", "/")),
            ]
            assert [answer.status_code for answer in answers] == [503] * 6
            assert "database is not answering" in answers[3].json()["detail"]
        finally:
            postgres.start()
        post(server, start("after", 2, None))
        agent.end_run()
        agent.exit()
    wait_for(lambda: server.api.traces("q=streamed&status=ok"))
    assert {each["name"]: each["mark_count"] for each in server.api.traces()} == {
        "before": 0,
        "streamed": 1,
        "after": 0,
    }


def test_a_crowd_of_requests_waits_for_a_few_connections(make_site, database_url):
    import psycopg

    server = make_site(DATABASE_URL=database_url, DATABASE_CONNECTIONS=3).serve()
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'traces_trace'::regclass"
    with psycopg.connect(database_url) as database, ThreadPoolExecutor(40) as pool:
        database.execute("LOCK traces_trace")
        answers = [pool.submit(server.http.get, "/api/v1/traces") for _ in range(40)]
        wait_for(lambda: database.execute(waiting).fetchone()[0] >= 3)
        time.sleep(0.5)
        [count] = database.execute(waiting).fetchone()
        database.rollback()
    assert count <= 3 + 1  # the server's background work has a connection of its own
    assert {answer.result().status_code for answer in answers} == {200}

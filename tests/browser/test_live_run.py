"""A run of the real Relay, and the pages that show producers."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.support.producers import post
from tests.support.relay_agent import TRANSPORTS, RelayAgent, stream_sink


def row(page, name):
    return page.get_by_role("treeitem").filter(has_text=name)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_run_appears_in_an_open_list_and_grows_in_an_open_timeline(server, page, tmp_path, transport):
    page.goto(server.url)
    expect(page.get_by_role("button", name="Play a sample run")).to_be_visible()
    with RelayAgent(tmp_path, stream_sink(server, transport)) as agent:
        agent.start_run("live-agent")
        page.get_by_role("link", name="live-agent").click()
        expect(row(page, "live-agent")).to_be_visible()
        expect(page.get_by_text("running", exact=True)).to_be_visible()

        agent.do("step = scope.push('lookup', ScopeType.Tool); scope.event('halfway', data={'found': 'a lamp'})")
        expect(row(page, "lookup")).to_have_attribute("data-kind", "scope")
        row(page, "halfway").click()
        expect(page.get_by_role("region", name="Inspector")).to_contain_text("a lamp")
        agent.do("scope.pop(step)")
        agent.end_run()
        expect(page.get_by_text("ok", exact=True)).to_be_visible()


def test_the_empty_list_has_this_servers_address_and_plays_the_sample(server, page):
    page.goto(server.url)
    expect(page.get_by_role("tabpanel")).to_contain_text(f"{server.ws_url}/ingest/atof")
    page.get_by_role("button", name="Play a sample run").click()
    expect(page).to_have_url(re.compile("/t/"))
    expect(row(page, "route.chosen")).to_have_attribute("data-kind", "mark")


def test_the_connect_page_shows_a_producer_and_its_refusals_as_they_come(server, page, tmp_path):
    name = f"agent-{uuid.uuid4().hex[:8]}"
    page.goto(f"{server.url}/connect")
    page.get_by_role("tab", name="Python").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("AtofExporter")
    rows = page.get_by_role("region", name="Producers").get_by_role("rowgroup").filter(has_text=name)
    with RelayAgent(tmp_path, stream_sink(server, "websocket", f"?source={name}")) as agent:
        agent.start_run()
        expect(rows.get_by_role("cell")).to_contain_text(["websocket", "1", "0", "connected"])
    expect(rows).not_to_contain_text("connected")
    post(server, b'{"kind": "<img src=x>"}', f"?source={name}")
    expect(rows.filter(has_text="http_post")).to_contain_text("not '<img src=x>'")

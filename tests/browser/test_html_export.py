"""The exported file, opened from disk with no network."""

import base64
import json

import pytest
from playwright.sync_api import expect

from tests.support.corpus import capture
from tests.support.events import key, mark
from tests.support.exports import export

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
MARKUP = "</script><script>document.title = 'ran'</script><!-- <img src=x>"


@pytest.fixture
def file_url(server, tmp_path):
    api = server.api
    root = api.trace(trace := api.load(capture("neutral_mark")))["root"]
    data = {"html": MARKUP, "id": 2**64 + 1, "odd": "\0\u2028\ud83d"}
    api.upload([mark("page.fetched", 0, data=data) | {"parent_uuid": root}])
    api.http.patch(f"/api/v1/traces/{trace}", json={"name": "</title>" + MARKUP}).raise_for_status()
    (path := tmp_path / "trace.html").write_bytes(export(api, trace, "html"))
    return path.as_uri()


@pytest.fixture
def offline(new_page):
    page, asked = new_page(offline=True), []
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert [url for url in asked if not url.startswith(("data:", "blob:")) and "trace.html" not in url] == []


def test_search_finds_a_mark_whose_payload_ends_a_script(offline, file_url):
    offline.goto(file_url)
    expect(offline.get_by_role("treeitem")).to_have_count(5)
    search = offline.get_by_role("searchbox")
    search.fill("</script>")
    row = offline.locator(f'[role="treeitem"][data-key="{key("page.fetched")}"]')
    expect(offline.get_by_role("search")).to_contain_text("1 match")
    search.press("Enter")
    expect(row).to_have_attribute("aria-selected", "true")
    inspector = offline.get_by_role("region", name="Inspector")
    expect(inspector).to_contain_text(MARKUP)
    expect(inspector).to_contain_text(str(2**64 + 1))
    assert offline.title() != "ran"


def test_a_link_to_a_node_opens_on_it(offline, file_url, new_page):
    offline.goto(file_url)
    offline.get_by_role("treeitem").filter(has_text="checkpoint.saved").click()
    other = new_page(offline=True)
    other.goto(offline.url)
    expect(other.locator('[role="treeitem"][aria-selected="true"]')).to_contain_text("checkpoint.saved")
    expect(other.get_by_role("region", name="Inspector")).to_contain_text("fixture-agent")


def test_the_other_tabs_have_their_data(offline, file_url):
    offline.goto(file_url)
    for tab, text in (("Conversation", "Check stock."), ("Marks", "step: 3"), ("Metrics", "count_items")):
        offline.get_by_role("tab", name=tab).click()
        expect(offline.get_by_role("main")).to_contain_text(text)


def test_an_attached_image_is_inside_the_file(offline, server, tmp_path):
    image = {"type": "image", "source": {"media_type": "image/png", "path": "dot.png"}}
    steps = [{"step_id": 1, "source": "user", "message": [image]}]
    trajectory = json.dumps({"schema_version": "ATIF-v1.6", "agent": {"name": "looker"}, "steps": steps}).encode()
    trace = server.api.load(("trajectory.json", trajectory), ("dot.png", base64.b64decode(PIXEL)))
    (path := tmp_path / "trace.html").write_bytes(export(server.api, trace, "html"))
    offline.goto(path.as_uri())
    offline.locator('[role="treeitem"][data-kind="message"]').click()
    expect(offline.get_by_role("region", name="Inspector").locator("img").first).to_have_js_property("naturalWidth", 1)

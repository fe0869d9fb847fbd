import pytest
from marionette_driver.keys import Keys

from tests.support.events import end, jsonl, mark, start
from tests.support.explorer import support_run
from tests.support.firefox import launched
from tests.support.producers import fresh, post
from tests.support.servers import wait_for

NAMES, INSPECTOR = "[role=treeitem] .row-name", "[aria-label=Inspector]"


@pytest.fixture
def firefox(tmp_path):
    with launched(tmp_path) as browser:
        yield browser


def test_an_upload_a_live_run_and_the_exported_page(firefox, server, tmp_path):
    (path := tmp_path / "run.jsonl").write_bytes(jsonl(support_run()))
    firefox.driver.navigate(server.url)
    firefox.find("input[type=file]").send_keys(str(path))
    firefox.wait_for_text(NAMES, "lookup")
    firefox.find(".heading-errors").click()
    firefox.wait_for_text(INSPECTOR, "café orders")

    heard = mark("heard", 1, "live run", data={"bird": "heron"})
    first, *rest = fresh([start("live run", 0, None), heard, end("live run", 2, None)])
    post(server, [first])
    [trace] = server.api.traces("q=live+run")
    firefox.driver.navigate(server.url + trace["url"])
    firefox.wait_for_text("header", "Connected")
    firefox.wait_for_text("header", "running")
    post(server, rest)
    firefox.wait_for_text(NAMES, "heard")

    firefox.press("Export")
    firefox.press("HTML file")
    # Firefox holds the name with an empty file until the download is whole.
    [exported] = wait_for(lambda: [each for each in tmp_path.glob("*.html") if each.stat().st_size])
    firefox.driver.navigate(exported.as_uri())
    firefox.find("input[type=search]").send_keys("heron", Keys.ENTER)
    firefox.wait_for_text(INSPECTOR, "bird")
    assert firefox.texts(NAMES) == ["live run", "heard"]

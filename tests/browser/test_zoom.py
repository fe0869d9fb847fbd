from playwright.sync_api import expect

from tests.support.events import end, mark, start
from tests.support.explorer import Explorer, support_run


def seconds_in_view(explorer):
    return [float(each) for each in explorer.param("range").split("_")]


def test_back_undoes_a_zoom_and_a_link_keeps_its_stretch_when_an_earlier_event_arrives(page, server):
    explorer = Explorer.of(page, server, [start("run", 100), mark("note", 150, "run"), end("run", 200)])
    page.get_by_role("button", name="Zoom in").click()
    link = page.evaluate("location.href")
    assert seconds_in_view(explorer) == [25, 75]
    page.go_back()
    expect(page.get_by_role("button", name="Zoom out")).to_be_disabled()

    server.api.load([mark("early", 60, "run")])
    Explorer(page, link).press("d", "a")
    assert seconds_in_view(explorer) == [65, 115]


def test_a_jump_pans_to_its_bar_and_a_link_does_not(page, server):
    explorer = Explorer.of(page, server, support_run(), query="?range=1_2")
    explorer.select("audit")
    assert seconds_in_view(explorer) == [1, 2]
    explorer.press("e")
    explorer.expect_selected("lookup")
    assert seconds_in_view(explorer) == [4.75, 5.75]


def test_following_pans_to_the_newest_node(page, server):
    explorer = Explorer.of(page, server, support_run(), query="?range=1_2")
    explorer.press("l")
    assert seconds_in_view(explorer) == [8.5, 9.5]


def test_two_fingers_zoom(new_page, server):
    explorer = Explorer.of(new_page(has_touch=True), server, support_run())
    touch = explorer.page.context.new_cdp_session(explorer.page)
    for kind, apart in ("touchStart", 50), ("touchMove", 75), ("touchMove", 100), ("touchEnd", 0):
        fingers = [{"x": 650 + side * apart, "y": 300, "id": 1 + side} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(explorer.page.locator(".minimap-window")).to_be_visible()
    since, until = seconds_in_view(explorer)
    assert 4 < until - since < 8

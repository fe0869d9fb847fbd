import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.corpus import capture
from tests.support.events import key
from tests.support.explorer import Explorer, support_run


@pytest.fixture(params=["light", "dark"])
def page(request, new_page):
    return new_page(color_scheme=request.param, reduced_motion="reduce")


@pytest.fixture
def check(page):
    """Runs axe-core on what the page shows, and fails the test at its end with all that was serious."""
    found = []

    def run(place):
        expect(page.locator(".state[role=status]")).to_have_count(0)
        found.extend(
            f"{place}: {violation['id']}: {node['html'][:160]}: {node['failureSummary']}"
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        )

    yield run
    assert not found, "\n".join(found)


def test_the_timeline_with_its_inspector_and_overlays(page, server, check):
    explorer = Explorer.of(page, server, support_run(), query=f"?node={key('lookup')}&to={key('call')}&q=café&hide=x")
    expect(explorer.inspector.locator("mark")).to_be_visible()
    check("timeline")

    for button in "Filter", "Export", "Share", "Keyboard shortcuts":
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator(":popover-open > *, dialog[open] > *").first).to_be_visible()
        check(button)
        explorer.press("Escape")
    explorer.press("Control+k")
    expect(page.get_by_role("listbox")).to_be_visible()
    check("palette")


def test_the_other_tabs_and_pages(page, server, check):
    page.goto(server.url)
    expect(page.get_by_role("main").get_by_role("heading").first).to_be_visible()
    check("empty list")

    agent, metrics, marks = (server.api.load(capture(name)) for name in ("multi_turn", "metric_marks", "marks"))
    call = next(node["key"] for node in server.api.nodes(agent) if node["category"] == "llm")
    for path, sign in {
        f"/t/{agent}?tab=conversation&node={call}": "assistant",
        f"/t/{marks}?tab=marks": "route.chosen",
        f"/t/{metrics}?tab=metrics": "counter",
        f"/compare?a={agent}&b={marks}": "route.chosen",
        "/connect": "plugins.toml",
        "/": "marks-agent",
        "/?view=nodes&node.kind=mark&node.text=route": "route.chosen",
        "/?view=summary&of=nodes&by=day,category&show=count": "llm",
    }.items():
        page.goto(server.url + path)
        expect(page.get_by_role("main")).to_contain_text(sign, ignore_case=True)
        check(path)


def test_the_pages_of_team_mode(page, team, check):
    page.goto(f"{team.server.url}/accounts/login")
    expect(page.get_by_label("Username")).to_be_visible()
    check("login")

    page.context.add_cookies([{"name": "sessionid", "value": team.sessions["owner"], "url": team.server.url}])
    fields = {"/projects": "Name", "/projects/alpha": "Token name", "/accounts/password": "Old password"}
    for path, label in fields.items():
        page.goto(team.server.url + path)
        expect(page.get_by_label(label)).to_be_visible()
        check(path)

"""The trace page, as a test reads and works it."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.events import end, key, mark, start


def support_run():
    """A small run with a model call, streamed chunks, a tool that fails, and marks."""
    llm, tool = {"category": "llm"}, {"category": "tool"}
    usage = {"usage": {"prompt_tokens": 1000, "completion_tokens": 200}}
    return [
        start("agent", 0, category="agent"),
        start("call", 1, "agent", **llm),
        mark("route", 1.5, "call", data={"route": "north", "place": "Caf\u00e9 Central"}),
        *(mark(f"chunk {n}", 2 + n / 10, "call", name="llm.chunk", data={"n": n}) for n in range(5)),
        end("call", 4, "agent", data=usage, **llm),
        start("lookup", 5, "agent", data={"query": "caf\u00e9 orders"}, **tool),
        end("lookup", 8, "agent", metadata={"otel.status_code": "ERROR"}, **tool),
        mark("audit", 9, "lookup"),
        end("agent", 10, category="agent"),
    ]


class Explorer:
    def __init__(self, page, url=None, key=key):
        self.page, self.key = page, key
        self.tree = page.get_by_role("tree")
        self.rows = page.get_by_role("treeitem")
        self.names = self.rows.locator(".row-name")
        self.selected = page.locator("[role=treeitem][aria-selected=true]")
        self.inspector = page.get_by_role("region", name="Inspector")
        self.header = page.get_by_role("banner")
        self.search = page.get_by_role("searchbox", name="Search names and payloads")
        if url:
            page.goto(url)
            expect(self.rows.first).to_be_visible()

    @classmethod
    def of(cls, page, server, *files, query=""):
        """Upload files that make one trace, and open it."""
        return cls(page, f"{server.url}/t/{server.api.load(*files)}{query}")

    def row(self, name):
        """The row of a node that `tests.support.events` made."""
        return self.page.locator(f'[role=treeitem][data-key="{self.key(name)}"]')

    def select(self, name, **options):
        self.row(name).locator(".row-name").click(**options)

    def press(self, *keys):
        for pressed in keys:
            self.page.keyboard.press(pressed)

    def expect_selected(self, name):
        expect(self.selected).to_have_attribute("data-key", self.key(name))

    def param(self, name):
        """Asks the page, since Playwright hears of a new URL only while it waits for something."""
        return parse_qs(urlsplit(self.page.evaluate("location.href")).query).get(name, [None])[0]

"""Retakes the pictures in docs/images from runs of the real Relay: `python -m tools.screenshots`."""

import re

from playwright.sync_api import Page, expect, sync_playwright

from tests.benchmarks.table import scratch_site
from tests.support import browser as chromium
from tests.support.corpus import ROOT, capture
from tests.support.servers import Server

SAMPLE = ROOT / "traces/ingest/sample/run.jsonl"
IMAGES = ROOT / "docs/images"
HEIGHTS = {"list": 460, "marks": 520, "compare": 660}
BUSY = re.compile("…|Connecting")


def scenes(server: Server) -> dict[str, tuple[str, str]]:
    """Each picture's path on the server, and its theme."""
    api = server.api
    older, newer = (api.load(capture("marks", version=version)) for version in ("0.5.0", "0.11.2"))
    api.upload(capture("claude_code", version="cli-0.10.4"), capture("errors"), capture("subagent"))
    sample = api.load(SAMPLE)

    def at(name: str, query: str = "") -> str:
        return f"/t/{sample}?node={api.named(sample, name)['key']}&{query}"

    return {
        "list": ("/", "light"),
        "timeline": (at("plan.updated"), "light"),
        "search": (at("issue_refund", "q=refund&path=critical"), "dark"),
        "conversation": (at("lookup_order", "tab=conversation"), "light"),
        "marks": (at("retry.scheduled", "tab=marks&hide=llm.chunk"), "dark"),
        "metrics": (at("step.metrics", "tab=metrics"), "light"),
        "compare": (f"/compare?a={older}&b={newer}", "dark"),
    }


def settled_picture(page: Page) -> bytes:
    """A screenshot, once nothing is loading and two in a row are the same."""
    expect(page.get_by_role("main")).to_be_visible(timeout=60_000)
    pictures = [b""]
    while len(pictures) < 3 or pictures[-1] != pictures[-2]:
        expect(page.get_by_role("status").filter(has_text=BUSY)).to_have_count(0, timeout=60_000)
        page.wait_for_timeout(1000)
        pictures.append(page.screenshot(animations="disabled"))
    return pictures[-1]


def main() -> None:
    with scratch_site() as site, sync_playwright() as playwright:
        server, browser = site.serve(), chromium.launch(playwright)
        for name, (path, theme) in scenes(server).items():
            page = browser.new_page(
                viewport={"width": 1400, "height": HEIGHTS.get(name, 780)}, color_scheme=theme, timezone_id="UTC"
            )
            page.goto(server.url + path)
            (IMAGES / f"{name}.png").write_bytes(settled_picture(page))
            page.close()


if __name__ == "__main__":
    main()

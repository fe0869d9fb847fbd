"""The conversation, marks, metrics and comparison views in Chromium, and the `diff` command."""

import sys

from playwright.sync_api import sync_playwright

from tests.benchmarks.browser import FRAME_MS, first_rows_seconds, open_page
from tests.benchmarks.runs import Run, save
from tests.benchmarks.table import Row, percentile, scratch_site, seconds, show
from tests.support import browser as chromium

OPENS_SECONDS = 2
COMPARES_SECONDS = 4
REPLY = "[data-role=assistant] .markdown"

_SCROLL = """async (selector) => {
    const list = document.querySelector(selector);
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
    const times = [];
    for (let n = 0, last = await frame(); n < 240; n++) {
        list.scrollTop += 60;
        const now = await frame();
        times.push(now - last);
        last = now;
    }
    return times;
}"""


def load(site, *runs):
    files = [save(site.folder / f"{number}.jsonl", events) for number, events in enumerate(runs)]
    site.run("import", *files, check=True, timeout=None)
    server = site.serve()
    return server, [trace["id"] for trace in server.api.traces()]


def history_rows(browser, calls):
    with scratch_site() as site:
        server, [trace] = load(site, Run(1).conversation(calls))
        url, last = f"{server.url}/t/{trace}?tab=conversation", server.api.nodes(trace)[-1]["key"]
        for place, address, selector in (
            ("from a cold server", url, REPLY),
            ("at its start", url, REPLY),
            ("at its last call", f"{url}&node={last}", f".selected {REPLY}"),
        ):
            taken = first_rows_seconds(browser, address, selector, times=1 if "cold" in place else 3)
            work = f"the conversation of {calls} calls that repeat the history opens, {place}"
            yield Row(work, f"{taken:.2f} s", f"{OPENS_SECONDS} s", taken <= OPENS_SECONDS)
        taken = seconds(lambda: server.api.pages(f"/api/v1/traces/{trace}/conversation"))
        yield Row("the same conversation, whole, from its route", f"{taken:.2f} s")
        taken = first_rows_seconds(browser, f"{server.url}/t/{trace}")
        yield Row("the same run's timeline, for comparison", f"{taken:.2f} s")


def scroll_row(page, view, selector):
    times = page.evaluate(_SCROLL, selector)
    share = sum(time < FRAME_MS for time in times) / len(times)
    measured = f"{share:.0%} of frames under {FRAME_MS} ms; 95th percentile {percentile(times, 0.95):.0f} ms"
    return Row(f"scroll {view}", measured, "95%", share >= 0.95)


def size_rows(browser, nodes):
    with scratch_site() as site:
        server, [a, b] = load(site, Run(1).with_nodes(nodes), Run(2).with_nodes(nodes))
        for tab, first, scroller in (
            ("conversation", REPLY, ".conversation"),
            ("marks", "[role=gridcell][title^='n: ']", ".grid-body"),
            ("metrics", ".chart canvas", None),
        ):
            page, taken = open_page(browser, f"{server.url}/t/{a}?tab={tab}", first)
            yield Row(f"first content of the {tab} tab, {nodes:,} nodes", f"{taken:.2f} s")
            page.wait_for_load_state("networkidle")
            if scroller:
                yield scroll_row(page, f"the {tab} tab at {nodes:,} nodes", scroller)
            else:
                page.get_by_text("Reading the measurements").wait_for(state="hidden")
                yield Row(
                    f"all of the metrics tab, {nodes:,} nodes", f"{page.evaluate('performance.now()') / 1000:.1f} s"
                )
            page.close()
        for turn in ("first", "again"):
            page, taken = open_page(browser, f"{server.url}/compare?a={a}&b={b}", "[role=gridcell]:has(.badge)")
            work = f"compare two unlike runs of {nodes:,} nodes, {turn}"
            yield Row(work, f"{taken:.1f} s", f"{COMPARES_SECONDS} s", taken <= COMPARES_SECONDS)
            if turn == "again":
                yield scroll_row(page, f"a comparison at {nodes:,} nodes", ".grid-body")
            page.close()
        page, taken = open_page(browser, f"{server.url}/compare?a={a}&b={b}&shape=1", "[role=gridcell]:has(.badge)")
        yield Row(f"compare the shapes of two unlike runs of {nodes:,} nodes", f"{taken:.1f} s")
        page.close()
        taken = seconds(lambda: site.run("diff", a, a, check=True, timeout=None))
        yield Row(f"diff of two equal runs of {nodes:,} nodes", f"{taken:.1f} s")


def rows(quick):
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        yield from history_rows(browser, 100 if quick else 500)
        yield from size_rows(browser, 5000 if quick else 100_000)
        browser.close()


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))

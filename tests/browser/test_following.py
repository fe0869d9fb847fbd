from playwright.sync_api import expect

from tests.support.agent_logs import ClaudeLog
from tests.support.following import append
from tests.support.trajectories import write_folder

COMMAND = "relay-web serve ~/.claude/projects ~/.codex/sessions --follow"


def test_a_folder_is_waited_for_and_its_progress_and_problems_are_shown(site, page):
    server = site.serve(folder := site.folder / "projects", "--follow")
    page.goto(server.url)
    expect(page.get_by_text(COMMAND)).to_be_visible()
    page.get_by_role("link", name="Connect", exact=True).click()
    paths = page.get_by_role("region", name="Followed paths")
    expect(paths).to_contain_text("not there yet")
    expect(paths).to_contain_text(COMMAND)

    name, text = ClaudeLog().turn("mend the timetable", "a").file()
    append(write_folder(folder, {name: text}) / name, b"oops\n")
    expect(paths).to_contain_text(f"{name}, line 3")

    # Documents with such names wait ten seconds, in case they are drafts.
    write_folder(folder, {f"{number}.tmp.json": b"{}" for number in range(3)})
    page.goto(server.url)
    expect(page.get_by_text("mend the timetable")).to_be_visible()
    expect(page.get_by_role("status").filter(has_text="Read 1 of 4 files")).to_be_visible()

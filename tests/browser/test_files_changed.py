from playwright.sync_api import expect

from tests.support.explorer import Explorer
from tests.support.views import run, tool


def edit(at, old, new, result="done"):
    return tool(at, "Edit", {"file_path": "/shop/cart.py", "old_string": old, "new_string": new}, result)


def test_a_file_leads_to_its_edits_in_a_live_run_and_in_the_exported_file(server, page, tmp_path):
    events = run(edit(1, "total = 0", "total = <b>1"), edit(2, "absent", "never", "Error: not found"))
    trace = server.api.load(events[:-1])
    explorer = Explorer(page, f"{server.url}/t/{trace}")
    files = page.get_by_role("region", name="Files changed")
    expect(files).to_contain_text("1 failed edit is not counted. Changes made through the shell are not seen.")
    server.api.upload(edit(3, "pay()", "check()\npay()"))
    expect(files.get_by_role("button", name="cart.py")).to_contain_text("2 edits+2 −1")

    exported = tmp_path / "run.html"
    exported.write_bytes(server.api.http.get(f"/api/v1/traces/{trace}/export/html").content)
    page.goto(exported.as_uri())
    files.get_by_role("button", name="cart.py").click()
    expect(files.get_by_role("insertion")).to_have_text(["total = <b>1", "check()"])
    files.get_by_role("button", name="Edit", exact=True).first.click()
    expect(explorer.inspector.get_by_role("deletion")).to_have_text("total = 0")
    page.get_by_role("button", name="Next edit").click()
    explorer.expect_selected("tool 3")
    expect(explorer.inspector).to_contain_text("Edit 2 of 2 to cart.py")
    page.get_by_role("tab", name="Conversation").click()
    expect(page.locator(".tool-use.failed").get_by_role("insertion")).to_have_text("never")

import re

from playwright.sync_api import expect

from tests.support.corpus import ROOT, capture, public
from tests.support.events import key, mark
from tests.support.views import asks, call, run, say, tool

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def open_conversation(page, server, *files, query=""):
    page.goto(f"{server.url}/t/{server.api.load(*files)}?tab=conversation{query}")
    return page.get_by_role("region", name="Transcript")


def test_a_session_reads_turn_after_turn_and_a_link_unfolds_a_sub_agent(server, page, new_page):
    server.api.upload(capture("claude_code", version="cli-0.10.4"))
    page.goto(f"{server.url}/sessions/session-a?tab=conversation")
    transcript = page.get_by_role("region", name="Transcript")
    in_order = (
        "session.start.*Read the notes.*20 in.*Reading.*buy rope.*notification.*Run the tests.*exit 2.*compaction"
    )
    expect(transcript).to_contain_text(re.compile(in_order))
    expect(transcript.get_by_text("Read the notes")).to_have_count(1)
    expect(transcript).not_to_contain_text("Grep")

    transcript.get_by_role("button", name="Unfold subagent:helper-1").click()
    transcript.get_by_role("button", name="Grep").click()
    expect(page.get_by_role("region", name="Inspector")).to_contain_text("TODO")
    other = new_page()
    other.goto(re.sub("&open=[^&]*", "", page.evaluate("location.href")))
    expect(other.locator(".entry-head[aria-current=true]")).to_contain_text("Grep")


def test_the_hermes_run_and_a_call_in_the_inspector(server, page):
    transcript = open_conversation(page, server, public("atof/NVIDIA__NeMo-Fabric/hermes-relay/events.atof.jsonl"))
    expect(transcript.locator(".tool-use")).to_have_count(39)
    expect(transcript.locator("[data-role=user]")).to_have_count(1)
    transcript.get_by_role("button", name="assistant").nth(1).click()
    inspector = page.get_by_role("region", name="Inspector")
    inspector.get_by_role("button", name="4 messages shown earlier").click()
    expect(inspector.locator(".tool-use")).to_have_text(
        [re.compile("search_files.*total_count"), re.compile("execute_code")]
    )


def test_markdown_is_drawn_and_never_run(server, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    reply = (
        f"**bold** <img src=x onerror=alert(1)> ![spy]({server.url}/spy.png) [go](javascript:alert(1))\n\n"
        "<script>alert(1)</script>\n\n```python\nimport os\n```\n\n| a |\n|---|\n| b |"
    )
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
    events = run(
        call(1, [say("user", [picture])], reply), tool(2, "test", {}, "\x1b]0;title\x07\x1b[31mFAILED\x1b[0m twice")
    )
    transcript = open_conversation(page, server, events)
    answer = transcript.locator("[data-role=assistant] .markdown")
    expect(answer.locator("strong")).to_have_text("bold")
    expect(answer.locator(".hljs-keyword")).to_have_text("import")
    expect(answer.get_by_role("cell")).to_have_text("b")
    expect(answer).to_contain_text(re.compile("<img src=x onerror.*<script>"))
    expect(answer.locator("img, script, a[href^=javascript]")).to_have_count(0)
    expect(transcript.locator("[data-role=user] img")).to_have_js_property("naturalWidth", 1)
    output = transcript.locator(".tool-result pre")
    expect(output).to_have_text("FAILED twice")
    assert len(set(output.locator("span").evaluate_all("all => all.map(one => getComputedStyle(one).color)"))) == 2
    assert not any("spy" in url for url in asked)

    page.get_by_role("button", name="Plain text").click()
    page.reload()
    expect(transcript).to_contain_text("**bold**")


def test_quiet_marks_are_folded(server, page):
    transcript = open_conversation(page, server, capture("streaming"))
    transcript.get_by_role("button", name="llm.chunk × 5").click()
    expect(transcript.locator("[data-type=mark]")).to_have_count(5)


def test_a_long_run_is_drawn_a_stretch_at_a_time(server, page):
    calls = [call(at, [say("user", f"Question {at}.")], f"Answer {at}.") for at in range(1, 601)]
    transcript = open_conversation(page, server, run(*calls), query=f"&node={key('call 400')}")
    expect(transcript.get_by_text("Answer 400.")).to_be_in_viewport()
    assert transcript.get_by_role("listitem").count() <= 120
    page.keyboard.press("j")
    expect(transcript.locator(".selected")).to_contain_text("Answer 401.")
    transcript.evaluate("view => { view.scrollTop = view.scrollHeight }")
    expect(transcript.get_by_text("Answer 600.")).to_be_in_viewport()
    transcript.evaluate("view => { view.scrollTop = 0 }")
    expect(transcript.get_by_text("Answer 1.", exact=True)).to_be_in_viewport()

    page.keyboard.press("End")
    expect(transcript.get_by_text("Answer 600.")).to_be_in_viewport()
    outline = page.get_by_role("navigation", name="User turns")
    outline.get_by_role("button", name="Question 590.").click()
    expect(transcript.get_by_text("Question 590.")).to_be_in_viewport()
    page.keyboard.press("[")
    expect(outline.locator("[aria-current=true]")).to_contain_text("Question 589.")
    page.keyboard.press("Home")
    expect(transcript.get_by_text("Answer 1.", exact=True)).to_be_in_viewport()


def test_what_a_user_or_a_tool_wrote_is_as_written_and_whole(server, page):
    transcript = open_conversation(page, server, ROOT / "tests/data/conversation/literal-text.jsonl")
    expect(transcript.locator("[data-role=user]")).to_contain_text(
        "Fix __init__.py and __main__.py; rm *.pyc and *.pyo"
    )
    expect(transcript.locator("[data-role=user]")).to_contain_text("[1]: https://example.com/doc")
    reply = transcript.locator("[data-type=call] .markdown")
    expect(reply.get_by_text("seventh")).to_have_attribute("value", "7")
    expect(reply).to_contain_text("See ![plot](out.png) and file (src/app.py)")
    expect(transcript.locator("[data-type=closing]")).to_contain_text("ROOT ANSWER 42")
    failed, many, edit = (transcript.locator(".tool-use").nth(at) for at in range(3))
    expect(failed).to_contain_text("ValueError: THE REAL REASON")
    failed.get_by_role("button", name="more lines").click()
    expect(failed).to_contain_text("module_15.py")
    expect(many.locator(".field-name")).to_have_count(14)
    assert edit.locator(".exact pre").all_inner_texts() == ["a  b", "a b"]


def test_images_long_results_what_the_model_was_told_and_debug_marks(server, page):
    hi, look = say("user", "Hi"), asks(("c1", "read", "{}"))
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    events = run(
        call(1, [hi], look),
        tool(2, "read", {"old": "x ", "new": "x"}, "line\n" * 21_000 + "the end", "c1"),
        call(3, [hi, look, say("tool", "[blocked]", tool_call_id="c1")], "No"),
        tool(4, "screenshot", {}, [picture]),
        mark("tick", 5, "run", metadata={"nemo_relay.log.severity": "debug"}),
    )
    transcript = open_conversation(page, server, events)
    expect(transcript.locator(".tool-told")).to_contain_text("[blocked]")
    expect(transcript.locator(".trailing-space")).to_have_attribute("data-signs", "·")
    expect(transcript.locator(".tool-result img")).to_have_js_property("naturalWidth", 1)
    expect(transcript).not_to_contain_text("tick")
    page.get_by_role("button", name="1 debug mark").click()
    expect(transcript).to_contain_text("tick")
    transcript.get_by_role("button", name="more characters").click()
    transcript.get_by_role("button", name="5,007 more characters").click()
    expect(transcript).to_contain_text("the end")


def test_a_link_to_the_last_call_shows_its_reply(server, page):
    calls = [call(at, [say("user", f"Question {at}.\n" * 8)], f"Answer {at}.") for at in range(1, 301)]
    transcript = open_conversation(page, server, run(*calls), query=f"&node={key('call 300')}")
    expect(transcript.get_by_text("Answer 300.")).to_be_attached()
    expect(transcript.locator(".placeholder")).to_have_count(0)
    expect(transcript.get_by_text("Answer 300.")).to_be_in_viewport()


def test_an_open_run_grows_and_only_what_changed_is_asked_for(server, page):
    hi, look = say("user", "Hi"), asks(("c1", "sky", "{}"))
    transcript = open_conversation(page, server, run(call(1, [say("user", "Ready?")], "Yes"), call(2, [hi], look))[:-1])
    expect(transcript.locator(".tool-use")).to_contain_text("No result")
    asked = set()
    page.on("request", lambda request: asked.update(re.findall(r"\d+", request.url.partition("ids=")[2])))
    server.api.upload(call(3, [hi, look, say("tool", "wet", tool_call_id="c1")], "Rain"))
    expect(transcript.locator(".tool-use")).to_have_text(re.compile("sky.*wet"))
    expect(transcript).to_contain_text("Rain")
    assert len(asked) == 2

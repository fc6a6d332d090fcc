"""The whole loop in Chromium against the Compose stack, from a proposals file to forgetting."""

import json

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage

PROPOSALS = [
    {"text": "My name is Andrew", "quote": "name is Andrew", "sentence": "Hello, my name is Andrew."},
    {"text": "My name is Nobody", "quote": "call me Nobody"},
]


def test_a_proposal_is_approved_told_to_the_model_traced_and_forgotten(new_stack, page):
    stack = new_stack("05b")
    stack.start()
    url, requested = stack.url("05b"), []
    page.on("request", lambda request: requested.append(request.url))
    assert f"{url}/memory" in stack.log("proxy-05b")
    as_the_proposer = ("run", "--rm", "--entrypoint", "sh", "proposer", "-c")
    stack.compose(*as_the_proposer, "cat > /proposals/proposals-1.json", input=json.dumps(PROPOSALS).encode())

    page.goto(f"{url}/memory")
    page.get_by_role("button", name="Load and review").click()
    expect(page.locator("mark")).to_have_text("name is Andrew")
    page.keyboard.press("a")
    expect(page.locator("mark")).to_have_text("call me Nobody")
    page.keyboard.press("r")
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    chat = ChatPage(page, url)
    assert "Andrew" in chat.new_chat().say("What is my name?")

    page.goto(f"{url}/memory/chats")
    visit = page.locator(".record", has_text="What is my name?")
    visit.get_by_text("1 standing").click()
    expect(visit.locator(".sent")).to_have_text("#1My name is Andrew")
    expect(visit).to_contain_text("hotwords_store_stage.py", timeout=30_000)
    expect(page.locator(".chart rect.read")).to_have_count(1)

    page.get_by_role("link", name="Memory", exact=True).click()
    expect(page.locator(".entries .badge")).to_contain_text("tokens", timeout=30_000)
    page.get_by_role("link", name="Forget entry 1").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    page.get_by_role("link", name="Recent chats").click()
    expect(page.get_by_text("Question erased")).to_be_visible()
    assert "Andrew" not in page.content()

    assert "Andrew" not in chat.new_chat().say("What is my name?")
    assert [address for address in requested if not address.startswith(f"{url}/")] == []

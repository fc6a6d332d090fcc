"""/memory/chat in Chromium: llama-server's real page in the frame, and the real proxy behind the panel."""

import json
import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft
from memstore.store import Filter
from tests.support.chat_page import ChatPage
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy, wait_for
from tests.support.real_llama import THINK_TEMPLATE, real_llama
from tests.support.tiny_model import counting_model

QUESTION = "Which of the trees in a small northern garden should be pruned in the winter, and which in the summer?"


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    memdir = tmp_path_factory.mktemp("memdir")
    (memdir / "snapshots").mkdir()
    flags = ("--slot-save-path", memdir / "snapshots", "--cache-ram", 0)
    with (
        real_llama(*flags, model=counting_model(), template=THINK_TEMPLATE) as server,
        running_proxy(server.port, "--embedding-model", DEFAULT_MODEL, "--limit", 1, memdir=memdir) as proxy,
    ):
        yield proxy


@pytest.fixture
def proxy(_shared):
    _shared.store.forget(_shared.store.ids(Filter()))
    return _shared


@pytest.fixture
def chat(proxy, page):
    faults = []
    page.on("pageerror", lambda error: "/memory/" in error.stack and faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    chat = ChatPage(page, proxy.url, framed=True)
    chat.dictate("Very well.")
    yield chat.new_chat()
    assert faults == []


def panel(chat):
    return chat.page.get_by_role("complementary")


def tokens_read_last(proxy):
    return proxy.client.get("/memory/api/chats").json()["chats"][0]["timings"]["prompt_n"]


def let_it_read(chat, proxy, words):
    """Wait until a draft with these words has settled, and the model has nothing more to do."""

    def is_settled(response):
        body = response.request.post_data or ""
        return response.url.endswith("/draft") and '"settled":true' in body and words in body

    chat.page.wait_for_event("response", is_settled)
    proxy.settle()


def test_a_draft_is_read_before_enter_and_the_request_is_that_of_the_plain_page(chat, proxy, page):
    page.evaluate("""localStorage["LlamaUi.config"] = '{"systemMessage": "Be brief. "}'""")
    proxy.store.add(Draft("I live in York"))
    bodies = []
    page.on("request", lambda request: request.url.endswith("/completions") and bodies.append(request.post_data))
    chat.new_chat()
    for question in (QUESTION, f"And again: {QUESTION} "):
        chat.box.fill(question)
        let_it_read(chat, proxy, question.strip())
        chat.send()
        assert tokens_read_last(proxy) <= 2

    ChatPage(page, proxy.url).new_chat().say(QUESTION)
    assert bodies[2] == bodies[0]
    assert tokens_read_last(proxy) > 0


def test_a_paste_that_becomes_an_attachment_is_read_too(chat, proxy, page):
    page.context.grant_permissions(["clipboard-write", "clipboard-read"])
    page.evaluate("text => navigator.clipboard.writeText(text)", QUESTION * 30)
    chat.box.fill("Sum this up")
    chat.box.press("Control+V")
    let_it_read(chat, proxy, "File: Pasted")
    chat.send()
    assert tokens_read_last(proxy) <= 2
    chat.box.fill("Shorter, please")
    let_it_read(chat, proxy, "Shorter")
    chat.send()
    assert tokens_read_last(proxy) <= 2


def test_a_draft_that_is_never_sent_is_kept_nowhere(chat, proxy):
    chat.say("Hello")
    chat.box.fill("My PIN is zebra-9, I keep it in my wallet.")
    let_it_read(chat, proxy, "zebra")
    chat.new_chat().say("Something else")
    kept = [file.read_bytes() for file in proxy.memdir.rglob("*") if file.is_file()]
    assert not any(b"zebra" in data for data in [*kept, proxy.client.get("/memory/api/chats").content])
    assert "zebra" not in proxy.log


def test_a_long_wait_is_explained_and_status_clears_the_chats_snapshot(chat, proxy, page):
    page.route("**/draft", lambda route: route.continue_(post_data=json.dumps(unread(route.request))))
    chat.say(QUESTION * 20)
    expect(panel(chat)).to_contain_text(re.compile(r"You waited \d+ s:\s+your message has \d+ tokens"))

    proxy.ask("Another chat takes the slot", max_tokens=1)
    assert proxy.client.get("/memory/api/status").json()["snapshots"]["chats"] > 0
    page.goto(f"{proxy.url}/memory/status")
    page.get_by_label("Clear the snapshots").click()
    expect(page.get_by_text("0 chats can be picked up")).to_be_visible()
    assert not any(b"northern garden" in file.read_bytes() for file in (proxy.memdir / "snapshots").iterdir())


def unread(request):
    return request.post_data_json | {"read": False}


def test_the_facts_that_were_sent_can_be_pinned_edited_and_forgotten(chat, proxy, page):
    hostile = "My name is <img src=x onerror=alert(1)> Ann"
    proxy.store.load([Draft(hostile), Draft("My dog is a collie called Bramble")])
    name, dog = proxy.store.ids(Filter())
    wait_for(lambda: proxy.client.get("/memory/api/entries?q=puppy").json()["related"])
    chat.say("What is my dog called?")
    expect(panel(chat).locator("details", has_text="1 standing")).to_contain_text(hostile)
    expect(panel(chat).locator("details", has_text="1 recalled")).to_contain_text("Bramble")

    page.get_by_label(f"Pin entry {dog}").click()
    expect(page.get_by_label(f"Pin entry {dog}")).to_have_attribute("aria-pressed", "true")
    page.get_by_label(f"Edit entry {dog}").click()
    page.get_by_label("Text").fill("My dog is called Rowan")
    page.keyboard.press("Enter")
    expect(panel(chat)).to_contain_text("Rowan")
    page.get_by_label(f"Forget entry {name}").click()
    page.get_by_role("button", name="Forget", exact=True).click()
    expect(panel(chat)).to_contain_text("No longer in memory")
    assert "Ann" not in page.content()
    assert [(entry.text, entry.importance) for entry in proxy.store.find()] == [("My dog is called Rowan", 3)]


def test_the_address_and_the_panel_follow_the_open_chat(chat, proxy, page):
    proxy.store.add(Draft("I live in York"))
    chat.say("The first chat")
    page.wait_for_url("**/memory/chat#/chat/*")
    bookmark = page.url
    chat.say("remember: I keep bees")
    page.reload()
    expect(chat.replies).to_have_count(2)
    expect(panel(chat)).to_contain_text("York")  # A receipt is not the model's answer.

    chat.inside.get_by_role("link", name="New chat").first.dispatch_event("click")
    expect(panel(chat)).not_to_contain_text("York")
    page.evaluate("history.back()")
    expect(panel(chat)).to_contain_text("York")
    chat.new_chat()
    page.goto(bookmark)
    expect(chat.replies).to_have_count(2)


def test_a_fact_is_added_by_keyboard_and_proposals_are_counted(chat, proxy, page):
    proxy.store.propose([Draft("I like tea")])
    (proxy.memdir / "proposals.json").write_text(json.dumps([{"text": "I like coffee"}]))
    chat.box.press("Alt+m")
    page.keyboard.type("I keep bees\n")
    expect(page.get_by_label("Add a fact")).to_have_value("")
    assert [entry.text for entry in proxy.store.find(Filter("approved"))] == ["I keep bees"]
    expect(panel(chat)).to_contain_text("2 to review")
    page.keyboard.press("Escape")
    expect(chat.box).to_be_focused()


def test_a_sentence_is_offered_once_and_stored_only_when_accepted(chat, proxy, page):
    wait_for(lambda: proxy.client.post("/memory/chat/offers", json=said("I keep two hives of bees.")).json()["offers"])
    chat.say("I am allergic to penicillin. My sister Orla lives in Cork. What is the capital of Peru?")
    offers = page.locator(".offer")
    expect(offers).to_have_count(2)
    assert proxy.store.count() == 0
    offers.last.get_by_role("button", name="No, thanks").click()
    offers.get_by_label("The fact").fill("I am allergic to amoxicillin.")
    offers.get_by_role("button", name="Remember").click()
    expect(offers).to_have_count(0)
    assert [entry.text for entry in proxy.store.find()] == ["I am allergic to amoxicillin."]
    with page.expect_response("**/offers"):
        page.reload()
    expect(chat.replies).to_have_count(1)
    expect(offers).to_have_count(0)

    chat.say("I have a daughter called Ines.")
    expect(offers).to_have_count(1)
    page.clock.set_system_time(datetime.now() + timedelta(days=2))
    with page.expect_response("**/offers"):
        page.reload()
    expect(chat.replies).to_have_count(2)
    expect(offers).to_have_count(0)


def said(text):
    return {"messages": [{"role": "user", "content": text}]}


def test_the_switch_starts_a_private_chat_which_is_offered_nothing(chat, proxy, page):
    proxy.store.add(Draft("I live in York"))
    chat.say("An ordinary chat")
    switch = page.get_by_role("switch")
    expect(panel(chat)).to_contain_text("York")
    switch.click()
    expect(switch).to_be_checked()
    expect(chat.replies).to_have_count(0)
    page.keyboard.type("I am allergic to zebra milk.")
    chat.send()
    page.reload()
    expect(panel(chat)).to_contain_text("this chat is private")
    expect(switch).to_be_checked()
    expect(page.locator(".offer")).to_have_count(0)
    assert "zebra" not in proxy.client.get("/memory/api/chats").text

    switch.click()
    expect(switch).not_to_be_checked()
    chat.box.fill("Private: typed by hand")
    expect(switch).to_be_checked()
    switch.click()
    expect(chat.box).to_have_value("typed by hand")


def test_the_panel_never_makes_the_page_so_narrow_that_enter_stops_sending(chat, page):
    for width in (768, 1059, 1060, 1100):
        page.set_viewport_size({"width": width, "height": 640})
        assert page.locator("#chat").bounding_box()["width"] >= 768
    assert chat.say("Hello") == "Very well."


def test_on_a_phone_the_panel_is_folded_and_follows_the_theme(chat, page):
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.get_by_label("Add a fact")).to_be_hidden()
    assert page.locator("#chat").bounding_box()["width"] == 320
    page.get_by_label("Memory panel").click()
    expect(page.get_by_label("Add a fact")).to_be_in_viewport()
    chat.box.evaluate("""() => { localStorage["LlamaUi.config"] = '{"theme": "dark"}' }""")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_page_that_hides_its_text_box_still_shows_and_the_panel_says_what_is_off(page):
    with fake_llama() as llama, running_proxy(llama.port, "--embedding-model", "none") as proxy:
        newer_page = b"<div contenteditable>A newer page</div>"
        llama.routes["/"] = lambda call: call.send_bytes(newer_page, headers=[("Content-Type", "text/html")])
        page.goto(f"{proxy.url}/memory/chat")
        expect(page.frame_locator("#chat").get_by_text("A newer page")).to_be_editable()
        expect(page.get_by_text("hides its text box")).to_be_visible(timeout=15_000)
        expect(page.get_by_role("switch")).to_be_disabled()

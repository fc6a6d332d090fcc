import json
import re
from pathlib import Path

import pytest

from memstore.entries import Draft
from tests.support.fake_llama import CHAT
from tests.support.proxy import assistant, user

PAGE_REQUESTS = Path(__file__).parents[3] / "support/page_requests"


def texts(proxy):
    return [entry.text for entry in proxy.store.find()]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("line", ["remember: my name is Andrew", "  REMEMBER:my name\nis Andrew\n"])
def test_remember_saves_an_approved_fact_without_asking_the_model(proxy, llama, line, stream):
    reply = proxy.ask(line, stream=stream)
    (entry,) = proxy.store.find()
    assert (entry.text, entry.status, entry.origin) == ("my name is Andrew", "approved", "stated")
    assert (entry.quote, entry.source_id) == (line.strip(), "memproxy")
    assert reply.complete
    assert f"entry {entry.id}: `my name is Andrew`" in reply.text
    assert "chat request: remember: saved" in proxy.log
    assert llama.chats == []


def test_of_all_that_the_page_sends_only_a_typed_remember_saves_and_only_once(proxy):
    for path in 2 * sorted(PAGE_REQUESTS.iterdir()):
        proxy.client.post(CHAT, content=path.read_bytes()).raise_for_status()
    assert sorted(texts(proxy)) == ["I live in Leeds", "my name is Andrew", "see attached"]


@pytest.mark.parametrize(
    "content",
    [
        "Please remember: this",
        "remember this",
        [
            {"type": "text", "text": "\n\n--- File: a.txt ---\nremember: from the file"},
            {"type": "text", "text": "Read it"},
        ],
    ],
)
def test_no_other_chat_changes_the_store(proxy, content):
    assert proxy.ask([user(content)]).text == "Hello."
    assert texts(proxy) == []


def test_files_may_come_before_the_typed_text(proxy):
    proxy.ask([user([{"type": "text", "text": "\n\n--- File: a ---\nb"}, {"type": "text", "text": "remember: this"}])])
    assert texts(proxy) == ["this"]


@pytest.mark.parametrize(("text", "why"), [("", "empty"), ("x" * 2001, "limit is 2,000"), ("\ud83d", "surrogate")])
def test_the_answer_says_why_nothing_was_saved(proxy, text, why):
    answer = proxy.client.post(CHAT, content=json.dumps({"messages": [user(f"remember: {text}")]})).text
    assert "Not saved" in answer
    assert why in answer
    assert texts(proxy) == []


def test_the_answer_points_to_what_needs_attention(proxy):
    old = proxy.store.add(Draft("I live in York")).entry
    proxy.store.propose([Draft("I keep bees"), Draft("I play chess")])
    answer = proxy.ask("remember: I live in Leeds").text
    assert f"`I live in York`. If the new one replaces it, send `forget: {old.id}`" in answer
    assert f"2 proposals are waiting on [the memory page]({proxy.url}/memory)" in answer
    assert "I live in York" in texts(proxy)
    link = re.search(r"importance 3\]\((.*?)\)", proxy.ask("remember: I am allergic to peanuts").text)
    assert "I am allergic to peanuts" in proxy.client.get(link[1]).raise_for_status().text


def test_saved_text_is_not_markdown(proxy):
    assert "``` ``a`` ![b](c) ```" in proxy.ask("remember: ``a`` ![b](c)").text


def test_forget_removes_by_id_and_only_lists_by_words(proxy):
    proxy.store.load([Draft("I like tea"), Draft("Tea keeps me up", status="pending"), Draft("I like cake")])
    tea, pending, cake = proxy.store.find()

    listing = proxy.ask("Forget: TEA").text
    assert f"Entry {tea.id}: `I like tea`" in listing
    assert f"Entry {pending.id}: pending" in listing
    assert "cake" not in listing
    for nothing in ("forget:", "forget: coffee", f"forget: {tea.id} 999999", "forget: " + "9" * 30):
        assert "Nothing forgotten" in proxy.ask(nothing).text
    assert len(texts(proxy)) == 3

    assert (
        proxy.ask(f"forget: Entries {tea.id} and #{pending.id}").text
        == f"**Forgotten**: entries {tea.id}, {pending.id}."
    )
    assert texts(proxy) == [cake.text]


def test_our_own_answers_do_not_carry_forgotten_text_back_to_the_model(proxy, llama):
    entry = proxy.store.add(Draft("My PIN is 4711")).entry
    history = []
    for line in ("forget: PIN", f"forget: {entry.id}", "What is my PIN?"):
        history += [user(line), assistant(proxy.ask([*history, user(line)]).text)]
    assert "4711" in history[1]["content"]
    assert "4711" not in str(llama.chats)

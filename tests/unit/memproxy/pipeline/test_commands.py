import json
import re
from datetime import date, timedelta
from itertools import product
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
    assert sorted(texts(proxy)) == ["I live in Leeds", "my name is Andrew"]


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
    proxy.ask([user([{"type": "text", "text": "\n\n--- File: a ---\nb"}, {"type": "text", "text": "remember: I ski"}])])
    assert texts(proxy) == ["I ski"]


@pytest.mark.parametrize(("text", "why"), [("", "empty"), ("x" * 2001, "limit is 2,000"), ("\ud83d", "surrogate")])
def test_the_answer_says_why_nothing_was_saved(proxy, text, why):
    answer = proxy.client.post(CHAT, content=json.dumps({"messages": [user(f"remember: {text}")]})).text
    assert "Not saved" in answer
    assert why in answer
    assert texts(proxy) == []


def test_a_pasted_mail_is_not_saved_and_not_logged(proxy, llama):
    answer = proxy.ask("Remember: the office is shut on Monday.\n\nBest,\nPat").text
    assert answer.startswith("**Not saved**: that looks like a pasted text")
    assert (texts(proxy), llama.chats) == ([], [])
    assert "office" not in proxy.log


def test_a_request_in_plain_english_is_saved_and_an_instruction_goes_to_the_model(proxy, llama):
    assert proxy.ask("Please remember that I keep ducks.").text.startswith("**Saved**")
    assert proxy.ask("Remember that the output must be JSON").text == "Hello."
    assert (texts(proxy), len(llama.chats)) == (["I keep ducks"], 1)


def test_a_full_stop_of_any_script_makes_no_new_entry(proxy):
    proxy.ask("remember：我对花生过敏")
    assert proxy.ask("remember: 我对花生过敏。").text.startswith("**Already saved**")


def offered(answer, verb):
    return re.search(f"`({verb}: #.*?)`", answer)[1]


def test_a_similar_entry_is_offered_for_replacing_which_erases_nothing(proxy):
    old = proxy.store.add(Draft("I live in York", importance=3)).entry
    proxy.store.propose([Draft("I keep bees"), Draft("I play chess")])
    answer = proxy.ask("remember: I live in Leeds").text
    assert f"2 proposals are waiting on [the memory page]({proxy.url}/memory)" in answer
    assert "`I live in York`" in answer
    assert proxy.store.get(old.id).live

    for _ in range(2):  # as after Regenerate
        assert proxy.ask(offered(answer, "replace")).text.startswith("**Changed**")
    homes = [(entry.text, entry.status, entry.importance) for entry in proxy.store.find() if "live" in entry.text]
    assert homes == [("I live in York", "rejected", 3), ("I live in Leeds", "approved", 3)]


def test_replacing_approves_no_proposal(proxy):
    proxy.store.load([Draft("I live in York"), Draft("I am a king", status="pending")])
    old, proposal = before = proxy.store.find()
    for new_id in (proposal.id, old.id, 999999):
        assert proxy.ask(f"replace: #{old.id} with #{new_id}").text.startswith("**Not changed**")
    assert proxy.store.find() == before


def test_a_plan_is_offered_an_expiry_date(proxy):
    assert "expire" not in proxy.ask("remember: I bought a bike yesterday").text
    answer = proxy.ask("remember: I am flying to Lisbon tomorrow").text
    plan = proxy.store.find()[-1]
    assert plan.expires_on is None

    proxy.ask(offered(answer, "expire"))
    assert date.fromisoformat(proxy.store.get(plan.id).expires_on) == date.fromisoformat(plan.said_on) + timedelta(1)
    assert "YYYY-MM-DD" in proxy.ask(f"expire: #{plan.id} after Friday").text
    proxy.ask(f"expire: #{plan.id} never")
    assert proxy.store.get(plan.id).expires_on is None


def test_the_proxy_itself_says_what_it_knows(proxy, llama):
    assert proxy.ask("What do you know about me?").text.startswith("**In memory**: 0 entries.")
    hidden = [Draft("I am a king", status="pending"), Draft("I am a student", expires_on="2001-01-01")]
    filler = [Draft(f"Drawer {number} holds the spare washers") for number in range(300)]
    proxy.store.load([Draft("I am allergic to peanuts"), *hidden, *filler])
    answer = proxy.ask("What do you know about me?").text
    assert answer.startswith("**In memory**: 301 entries.")
    assert "`I am allergic to peanuts`" in answer
    assert not re.search("king|student", answer)
    assert answer.count("Drawer") < 150
    assert llama.chats == []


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


@pytest.mark.parametrize("line", ["Forget what I said about my brother", "forget: everything about my brother."])
def test_a_subject_is_listed_and_not_sent_to_the_model(proxy, llama, line):
    proxy.store.load([Draft("My brother is in prison"), Draft("Tom is the brother I trust"), Draft("I like cake")])
    answer = proxy.ask(line).text
    assert re.findall("Entry .*`(.*)`", answer) == ["Tom is the brother I trust", "My brother is in prison"]
    assert proxy.ask("Forget everything you know about me").text.count("- Entry") == 3
    assert (len(texts(proxy)), llama.chats) == (3, [])


@pytest.fixture
def numbered(start):
    """A proxy whose entries 1 to 200 hold no digit, 201 is an amount and 202 an address."""
    proxy = start("--no-read-ahead")
    filler = ["".join(letters) for letters in product("abcdef", repeat=3)][:200]
    proxy.store.load([Draft(text) for text in (*filler, "My rent is 1,200 pounds", "I live at number 42")])
    return proxy


def test_a_number_that_may_be_words_erases_nothing_and_both_readings_are_listed(numbered):
    def listed(line):
        return [int(number) for number in re.findall(r"- Entry (\d+)", numbered.ask(line).text)]

    assert listed("forget: 1,200") == [1, 200, 201]
    assert listed("forget: 1200") == [201]
    assert listed("forget: 42") == [42, 202]
    assert listed("forget: 7 42") == [7, 42, 202]
    assert listed("forget: 5,100") == [5, 100]
    assert listed("forget: 007") == [7]
    assert listed("Forget what I said about 42") == [202]
    assert numbered.store.count() == 202

    assert numbered.ask(offered(numbered.ask("forget: 42").text, "forget")).text == "**Forgotten**: entry 42."
    assert numbered.ask("forget: 4 2").text == "**Forgotten**: entries 2, 4."
    assert texts(numbered)[-1] == "I live at number 42"


def test_what_follows_forget_is_kept_nowhere(start, memdir):
    proxy = start("--no-read-ahead", "--record")
    proxy.store.add(Draft("I keep bees"))
    for line in ("forget: 8675309", "forget: #8675309", "forget: my PIN 8675309", "Forget my PIN 8675309"):
        assert "Nothing forgotten" in proxy.ask(line).text
    assert "8675309" not in proxy.log + proxy.client.get("/memory/chats").raise_for_status().text
    assert [path for path in memdir.rglob("*") if path.is_file() and b"8675309" in path.read_bytes()] == []


def test_our_own_answers_do_not_carry_forgotten_text_back_to_the_model(proxy, llama):
    entry = proxy.store.add(Draft("My PIN is 4711")).entry
    history = []
    for line in ("forget: PIN", f"forget: {entry.id}", "What is my PIN?"):
        history += [user(line), assistant(proxy.ask([*history, user(line)]).text)]
    assert "4711" in history[1]["content"]
    assert "4711" not in str(llama.chats)

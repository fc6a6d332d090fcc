"""With `--place system`, the prompt only grows."""

import pytest

from memproxy.memory import conversations
from memproxy.memory.folder import Folder
from memproxy.prompt.chat import Chat
from memproxy.prompt.plan import Note, Plan
from memstore.copies import Copies
from memstore.entries import Draft
from memstore.operations import Operations
from memstore.store import Store
from tests.support.fake_llama import CHAT
from tests.support.proxy import assistant, user


@pytest.fixture
def turn(proxy, llama):
    """Asks a question after a history. Returns the longer history, and what the model was sent with its reply."""
    proxy.store.add(Draft("I like tea"))

    def turn(history, question, answer="Hello."):
        llama.routes[CHAT] = lambda call: call.reply(answer)
        proxy.ask([*history, user(question)])
        return [*history, user(question), assistant(answer)], [*llama.chats[-1]["messages"], assistant(answer)]

    return turn


def test_an_entry_approved_in_mid_chat_goes_beside_the_next_question_once(proxy, turn):
    history, first = turn([], "One")
    proxy.store.add(Draft("I keep bees"))
    history, second = turn(history, "Two")
    _, third = turn(history, "Three")
    assert second == [*first, user("About me:\n- I keep bees\n\nTwo"), assistant("Hello.")]
    assert third == [*second, user("Three"), assistant("Hello.")]
    assert "I keep bees" in turn([], "A new chat")[1][0]["content"]


def test_regenerate_edit_and_branches_keep_what_came_before(proxy, turn):
    one, _ = turn([], "The first")
    proxy.store.add(Draft("I keep bees"))
    two, sent_two = turn(one, "Two")
    three, sent_three = turn(two, "Three")
    assert turn(two, "Three")[1] == sent_three
    proxy.store.add(Draft("I play chess"))
    _, edited = turn(two, "Three, edited")
    _, back_on_the_first_branch = turn(three, "Four")
    assert edited[:-2] == sent_two
    assert back_on_the_first_branch[:-2] == sent_three
    assert "chess" in edited[-2]["content"]
    assert "chess" in back_on_the_first_branch[-2]["content"]


def test_two_chats_that_open_with_the_same_words_keep_their_own_blocks(proxy, turn):
    older, sent_older = turn([], "Hi", "Hello.")
    proxy.store.add(Draft("I keep bees"))
    newer, sent_newer = turn([], "Hi", "Good morning.")
    assert sent_older[0] != sent_newer[0]
    assert turn(older, "More")[1][:-2] == sent_older
    assert turn(newer, "More")[1][:-2] == sent_newer


def test_forgetting_what_a_chat_was_never_sent_costs_it_nothing(proxy, turn):
    history, first = turn([], "A question of its own")
    proxy.store.add(Draft("I keep bees"))
    Operations(proxy.store).forget([proxy.store.add(Draft("A slip")).entry.id])
    assert turn(history, "Two")[1][:-2] == first


def test_a_recalled_entry_goes_after_its_question_and_only_once(start):
    proxy = start("--limit", "1")
    proxy.store.load([Draft("My terrier is called Biscuit"), Draft("I play chess"), Draft("I like tea", importance=3)])
    history = []
    for question in ("What is my terrier called?", "Is my terrier called Biscuit?"):
        history += [user(question), assistant(proxy.ask([*history, user(question)]).text)]
    system, first, _, second = start.llama.chats[-1]["messages"]
    assert "Biscuit" not in system["content"]
    assert first == user("What is my terrier called?\n\nAbout me:\n- My terrier is called Biscuit")
    assert second == history[2]


@pytest.mark.parametrize(("limit", "value"), [("MAX_CONVERSATIONS", 2), ("MAX_CHARS", 250)])
def test_the_oldest_conversation_makes_way_in_memory_and_on_disk(memdir, monkeypatch, limit, value):
    monkeypatch.setattr(conversations, limit, value)
    store = Store(memdir / "memstore.db")
    revision, plan = store.revision(), Plan(notes=(Note(0, context="Subject: letters"),))
    folder = Folder(memdir / "snapshots", Copies(store), is_enabled=True)
    kept = conversations.Conversations(folder, store, "4b")
    chats = [Chat({"messages": [user(letter * 100)]}) for letter in "abc"]
    for chat in chats:
        kept.finish(kept.begin(chat, plan, revision), chat.with_reply("Hello."), revision)
    folder.close()
    for known in (kept, conversations.Conversations(folder, store, "4b")):
        plans = [known.earlier_plan(chat.with_reply("Hello.").with_question("More"), []) for chat in chats]
        assert plans == [None, plan, plan]


@pytest.mark.parametrize("change", [{"text": "I like coffee"}, {"status": "rejected"}, {"expires_on": "2001-01-01"}])
def test_what_was_retracted_while_the_proxy_was_stopped_is_not_sent_from_a_kept_plan(start, change):
    proxy = start()
    proxy.store.add(Draft("I like tea"))
    history = [user("One"), assistant(proxy.ask("One").text)]
    proxy.stop()
    proxy.store.update([1], **change)
    start().ask([*history, user("Two")])
    assert ["I like tea" in str(chat) for chat in start.llama.chats] == [True, False]

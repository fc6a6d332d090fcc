"""The real server reads a draft while it is typed."""

import json

import pytest

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING
from tests.support.machine import Machine
from tests.support.proxy import CHAT, assistant, user, wait_for
from tests.support.terminal import terminal

QUESTION = "My sister is coming to stay, so where does she live and what should I cook for her on the first evening?"


@pytest.fixture(params=["system", "user"])
def machine(request, memdir):
    Store(memdir / "memstore.db").load([Draft(text) for text in STANDING])
    with Machine(memdir, "--place", request.param, "--limit", 3, "--record") as machine:
        machine.pause()
        yield machine


def type_into(machine, history, text, *, settled=False):
    """Return how many tokens the model read for this state of the text box."""
    before = machine.meter.tokens
    machine.meter.allow()
    machine.client.post("/memory/chat/draft", json={"messages": history, "content": text, "settled": settled})
    machine.proxy.settle()
    return machine.meter.tokens - before


def test_a_draft_is_read_once_and_the_request_is_the_same_as_without_it(machine):
    history = []
    machine.ask(history, "Hello.")
    machine.pause()
    words = QUESTION.split()
    read = sum(type_into(machine, history, " ".join(words[:count])) for count in range(3, len(words) + 1, 3))
    assert 0 < read <= len(machine.tokens_of(QUESTION))

    type_into(machine, history, QUESTION, settled=True)
    edited = QUESTION.replace("first evening", "last evening")
    assert type_into(machine, history, edited) <= 4
    type_into(machine, history, edited, settled=True)
    assert machine.ask(list(history), edited).tokens <= 2
    with_draft = json.loads(machine.last_chat)
    assert "Lisbon" in machine.last_chat
    machine.ask(list(history), edited)
    assert json.loads(machine.last_chat) == with_draft


def test_a_draft_that_is_thrown_away_is_in_no_file_and_a_command_is_not_read(machine):
    history, other = [], []
    machine.ask(history, "Hello.")
    machine.pause()
    assert type_into(machine, history, "remember: my PIN is 4711", settled=True) == 0
    assert type_into(machine, history, "Is zebrawood marzipan edible?", settled=True) > 0
    assert machine.ask(other, "Something else.").beyond_question <= 18
    machine.pause()
    assert machine.ask(history, "And then?").beyond_question <= 18
    machine.stop_proxy()
    assert machine.files_holding(" zebrawood marzipan") == []
    assert "4711" not in str(machine.meter.requests)


def test_keystrokes_and_enter_within_one_step_cost_the_chat_nothing(machine):
    history = []
    for turn in range(3):
        machine.ask(history, f"Question {turn}.", reply_tokens=100)
        machine.pause()
    machine.meter.allow(0)
    for text in ("And what about the", "And what about the weather"):
        machine.client.post("/memory/chat/draft", json={"messages": history, "content": text})
        wait_for(lambda: machine.meter.is_holding)
    assert machine.ask(history, "And what about the weather?").beyond_question <= 18


def test_a_paste_that_was_taken_out_before_enter_is_in_no_file(machine):
    typed = {"type": "text", "text": "Summarise"}
    paste = {"type": "text", "text": "\n\n--- File: Pasted ---\nIs zebrawood marzipan edible? " + "Nobody knows. " * 40}
    assert type_into(machine, [], [typed, paste], settled=True) > 100
    machine.ask([], "Summarise")
    machine.stop_proxy()
    assert machine.files_holding(" zebrawood marzipan") == []


def test_a_private_draft_is_not_taken_for_an_ordinary_chat_with_the_same_words(machine):
    ordinary = []
    machine.ask(ordinary, "Hi")
    private = [user("private: Hi"), ordinary[1], user("Is zebrawood marzipan edible?"), assistant("No.")]
    type_into(machine, private, "Why")
    machine.ask([], "Something else.")
    machine.stop_proxy()
    assert machine.files_holding(" zebrawood marzipan") == []


def test_opening_an_old_chat_restores_it_before_a_key_is_pressed(machine):
    old = []
    for history, question in ((old, "Hello."), ([], "Something else.")):
        machine.ask(history, question)
        machine.pause()
    machine.meter.requests.clear()
    assert type_into(machine, old, "") <= 1
    assert any("action=restore" in path for path, _ in machine.meter.requests)


def test_the_terminal_chat_has_its_line_read_as_it_is_typed(machine, monkeypatch):
    monkeypatch.setenv("MEMCHAT_PORT", str(machine.proxy.port))
    machine.meter.requests.clear()
    with terminal("qwen-memchat") as screen:
        screen.expect_exact("> ")
        screen.send("Is zebrawood marzipan edible?")
        tokens = json.dumps(machine.tokens_of(" zebrawood marzipan"))[1:-1].encode()
        wait_for(lambda: any(tokens in body for _, body in machine.meter.requests))
        assert CHAT not in [path for path, _ in machine.meter.requests]

import pytest

from memstore.entries import Draft
from tests.support.fake_llama import CHAT, error, prompt_of
from tests.support.proxy import user

OVERFLOW = error(400, "the request exceeds the available context size", "exceed_context_size_error")
FACTS = [Draft("I am allergic to peanuts", importance=3), *(Draft(f"Fact {n} " + "x" * 90) for n in range(19))]


def refusing_past(size):
    return lambda call: (
        call.reply("Hi") if len(prompt_of(call.received.json)) <= size else call.send_json(OVERFLOW, 400)
    )


def test_when_the_server_refuses_the_least_important_facts_go_first(proxy, llama):
    proxy.store.load(FACTS)
    llama.routes[CHAT] = refusing_past(400)
    assert proxy.ask("Hello").complete
    block = llama.chats[-1]["messages"][0]["content"]
    assert "peanuts" in block
    assert "Fact 18" in block
    assert "the context would overflow" in proxy.log


@pytest.mark.parametrize(("size", "status"), [(380, 200), (400, 400)])
def test_ordinary_entries_never_make_a_chat_fail(proxy, llama, size, status):
    proxy.store.load(FACTS[1:])
    llama.routes[CHAT] = refusing_past(400)
    response = proxy.client.post(CHAT, json={"messages": [user("x" * size)]})
    assert (response.status_code, llama.chats[-1]["messages"]) == (status, [user("x" * size)])
    assert (response.json() == OVERFLOW) == (status == 400)


@pytest.mark.parametrize("vital", [FACTS[0], Draft("My surname has two Ls", kind="correction")])
def test_a_chat_fails_with_the_cause_rather_than_lose_a_vital_entry(proxy, llama, vital):
    proxy.store.load([vital, *FACTS[1:]])
    llama.routes[CHAT] = refusing_past(400)
    error = proxy.client.post(CHAT, json={"messages": [user("x" * 380)]}).json()["error"]
    assert (error["code"], error["type"]) == (400, "exceed_context_size_error")
    assert "Start a new chat" in error["message"]
    assert all(vital.text in str(chat) for chat in llama.chats)


def test_room_is_left_for_the_reply(start):
    start.llama.add_prompt_routes(context=700)
    start.llama.routes["/tokenize"] = lambda call: call.send_json({"tokens": [0] * (len(call.received.body) // 3)})
    proxy = start("--no-read-ahead")
    proxy.store.load(FACTS)
    proxy.ask("Hello")
    (chat,) = start.llama.chats
    assert 10 < str(chat).count("Fact ") < 19

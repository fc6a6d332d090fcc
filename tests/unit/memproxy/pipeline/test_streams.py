"""A client that waits for a slow stage, stops its chat, or loses the model."""

from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx
import openai
import pytest

from tests.support.api_clients import APIS, api_client
from tests.support.fake_llama import CHAT, error, event, events, fake_llama
from tests.support.proxy import running_proxy, user, wait_for

# The stage runs until the file that the question names exists.
STAGE = """# @hook before-model
import json, os, sys, time
gate = json.load(sys.stdin)["query"]
while os.path.isabs(gate) and not os.path.exists(gate):
    time.sleep(0.02)
print("{}")
"""
RESUMABLE = {"X-Conversation-Id": "c"}


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    stages = tmp_path_factory.mktemp("stages")
    (stages / "slow.py").write_text(STAGE)
    with fake_llama() as llama, running_proxy(llama.port, "--no-read-ahead", "--stages", stages) as proxy:
        yield llama, proxy


@pytest.fixture
def gate(tmp_path):
    yield tmp_path / "gate"
    (tmp_path / "gate").touch()


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as pool:
        yield pool


def streamed(question):
    return {"messages": [user(str(question))], "stream": True}


def records(proxy, question):
    chats = proxy.client.get("/memory/api/chats").json()["chats"]
    return [chat for chat in chats if chat["question"] == str(question)]


def outcomes(proxy, question):
    return [record["outcome"] for record in records(proxy, question)]


def test_a_slow_stage_is_bridged_by_comments_unless_the_stream_can_be_resumed(proxy, pool, gate):
    resumable = pool.submit(proxy.client.post, CHAT, json=streamed(gate), headers=RESUMABLE)
    wait_for(lambda: outcomes(proxy, gate))
    with proxy.client.stream("POST", CHAT, json=streamed(gate)) as response:
        chunks = response.iter_raw()
        assert next(chunks) == b":\n\n"
        gate.touch()
        assert b"".join(chunks).lstrip(b":\n") == b"".join(events("Hello."))
    assert resumable.result().content == b"".join(events("Hello."))


def test_a_late_error_reaches_each_official_client_and_the_page_gets_its_status(proxy, llama, pool, gate):
    for api in APIS.values():
        llama.routes[api.path] = lambda call: call.send_json(error(500, "The template failed."), 500)

    def failure(name):
        with api_client(name, proxy.url) as api, pytest.raises((openai.APIError, anthropic.APIError)) as raised:
            api.ask([], str(gate))
        return str(raised.value)

    failures = pool.map(failure, APIS)
    page = pool.submit(proxy.client.post, CHAT, json=streamed(gate) | {"return_progress": True})
    wait_for(lambda: len(outcomes(proxy, gate)) == len(APIS) + 1)
    # This client came last, so the others have had their first comment before it has.
    with proxy.client.stream("POST", CHAT, json=streamed(gate)) as response:
        assert response.status_code == 200
    gate.touch()
    assert ["The template failed." in text for text in failures] == [True] * len(APIS)
    assert page.result().status_code == 500


def test_a_stop_during_a_stage_ends_the_chat_before_the_model_is_asked(proxy, llama, pool, gate):
    asking = pool.submit(proxy.client.post, CHAT, json=streamed(gate), headers=RESUMABLE)
    wait_for(lambda: outcomes(proxy, gate))
    proxy.client.delete("/v1/stream?conv_id=another")
    assert outcomes(proxy, gate) == ["in progress"]
    proxy.client.delete("/v1/stream?conv_id=c")
    assert asking.result().text.endswith("data: [DONE]\n\n")
    assert (outcomes(proxy, gate), llama.chats) == (["stopped"], [])


def test_a_stop_ends_a_chat_that_waits_for_the_slot(proxy, llama, pool):
    llama.add_prompt_routes(slots=1)
    proxy.ask("The proxy learns that there is one slot.")
    llama.routes[CHAT] = lambda call: (call.stream([event({"content": "One"})], end=False), call.hang())
    with proxy.client.stream("POST", CHAT, json=streamed("First")):
        asking = pool.submit(proxy.client.post, CHAT, json=streamed("Second"), headers=RESUMABLE)
        wait_for(lambda: any(record["stages"] for record in records(proxy, "Second")))
        proxy.client.delete("/v1/stream?conv_id=c")
        assert asking.result().is_success
    assert (outcomes(proxy, "Second"), len(llama.chats)) == (["stopped"], 2)


def test_a_stop_during_the_reply_is_left_to_the_server(proxy, llama):
    def reply():
        yield event({"content": "One"})
        wait_for(lambda: llama.requests[-1].method == "DELETE")
        yield from events(" two")

    llama.routes[CHAT] = lambda call: call.stream(reply())
    with proxy.client.stream("POST", CHAT, json=streamed("Count"), headers=RESUMABLE) as response:
        proxy.client.delete("/v1/stream?conv_id=c")
        assert response.read().endswith(b"data: [DONE]\n\n")


@pytest.mark.parametrize("words", [None, [], [event({"content": "One"})]], ids=["at once", "silent", "halfway"])
def test_a_resumable_chat_whose_model_dies_does_not_stay_in_progress(proxy, llama, words):
    llama.routes[CHAT] = lambda call: words is None or call.stream(words, end=False)
    question = f"Are you there, {words}?"
    with pytest.raises(httpx.HTTPError):
        proxy.client.post(CHAT, json=streamed(question), headers=RESUMABLE).raise_for_status()
    assert outcomes(proxy, question)[0] not in ("in progress", "answered", "stopped")
    wait_for(proxy.is_idle)

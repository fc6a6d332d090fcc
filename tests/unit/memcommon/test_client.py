import json

import pytest

from memcommon.client import Answer, Client, Loading, Refused, TimedOut, Timings, Unreachable
from tests.support.fake_llama import CHAT, error, fake_llama


@pytest.fixture
def llama():
    with fake_llama() as llama:
        yield llama


def ask(url, grammar=None, timeout=30):
    with Client(url, timeout=timeout, model="Qwen3-4B") as client:
        return client.ask("Be brief.", "Why?", grammar=grammar, max_tokens=9)


@pytest.mark.parametrize("route", ["", "/", "/v1", "/v1/chat/completions", "/chat/completions/"])
def test_the_address_may_be_the_servers_or_its_chat_routes(llama, route):
    assert ask(llama.url + route) == Answer("Hello.", "stop", Timings(30, 12, 4000, 3, 2000))


def test_a_question_is_repeatable_cached_and_without_thinking(llama):
    ask(llama.url, grammar='root ::= "x"')
    ask(llama.url)
    enforced, free = llama.chats
    assert enforced == free | {"grammar": 'root ::= "x"'}
    assert free == {
        "model": "Qwen3-4B",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}],
        "max_tokens": 9,
        "temperature": 0,
        "cache_prompt": True,
        "chat_template_kwargs": {"enable_thinking": False},
    }


def test_content_and_timings_may_be_missing(llama):
    llama.routes[CHAT] = lambda call: call.send_json({"choices": [{"message": {"content": None}}]})
    assert ask(llama.url) == Answer("", "", Timings())


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"choices": []}', b'{"choices": [{"message": 3}]}', b"\xff"])
def test_what_is_not_a_completion_is_refused(llama, body):
    llama.routes[CHAT] = lambda call: call.send_bytes(body)
    with pytest.raises(Refused, match="did not answer with a chat completion"):
        ask(llama.url)


def test_an_http_error_carries_the_servers_reason(llama):
    llama.routes[CHAT] = lambda call: call.send_json(error(400, "the context is full"), 400)
    with pytest.raises(Refused, match="HTTP 400: the context is full") as caught:
        ask(llama.url)
    assert caught.value.status == 400


def test_the_key_comes_from_the_environment_and_its_lack_is_explained(llama, monkeypatch):
    llama.key = "secret"
    with pytest.raises(Refused, match="set LLAMA_API_KEY"):
        ask(llama.url)
    monkeypatch.setenv("LLAMA_API_KEY", "secret\n")
    assert ask(llama.url).text == "Hello."


def test_a_proxy_variable_does_not_carry_the_question_elsewhere(llama, monkeypatch):
    with fake_llama() as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        ask(llama.url)
    assert (len(llama.requests), elsewhere.requests) == (1, [])


def test_a_slow_answer_times_out_and_is_cancelled(llama):
    llama.routes[CHAT] = lambda call: call.hang()
    with pytest.raises(TimedOut, match=r"within 0\.2 s"):
        ask(llama.url, timeout=0.2)
    assert llama.hung_up.wait(10)


def test_a_dropped_connection_and_a_stopped_server_are_unreachable():
    with fake_llama() as llama:
        llama.routes[CHAT] = lambda call: None
        with pytest.raises(Unreachable):
            ask(llama.url)
    with pytest.raises(Unreachable, match=llama.url):
        ask(llama.url)


def test_readiness(llama):
    with Client(llama.url, timeout=30) as client:
        client.check_ready()
        llama.routes["/health"] = lambda call: call.send_json(error(503, "Loading model"), 503)
        with pytest.raises(Loading):
            client.check_ready()


def test_counting_tokens(llama):
    llama.add_prompt_routes()
    with Client(llama.url, timeout=30) as client:
        assert client.count_tokens("four") == 4
        llama.routes["/tokenize"] = lambda call: call.send_json({})
        with pytest.raises(Refused, match="did not answer with tokens"):
            client.count_tokens("four")


def test_a_background_request_names_its_program(llama):
    with Client(llama.url, timeout=30, background="proposer") as client:
        client.ask("Be brief.", "Why?", grammar=None, max_tokens=9)
    ask(llama.url)
    assert [request.header("x-memproxy-background") for request in llama.requests] == ["proposer", None]


def test_only_the_proxy_is_given_the_proxys_key(llama, monkeypatch):
    monkeypatch.setenv("MEMPROXY_KEY", "front")
    monkeypatch.setenv("LLAMA_API_KEY", "back")
    ask(llama.url)
    llama.routes["/memproxy/health"] = lambda call: call.send_json({"status": "ok"})
    ask(llama.url)
    keys = [request.header("authorization") for request in llama.requests]
    assert keys == [None, "Bearer back", None, "Bearer front"]


@pytest.mark.parametrize(("status", "failure"), [(400, Refused), (502, Unreachable), (503, Loading)])
def test_a_held_answer_brings_its_failure_in_the_body(llama, status, failure):
    llama.routes[CHAT] = lambda call: call.stream([b" ", b" ", json.dumps(error(status, "no")).encode()])
    with pytest.raises(failure):
        ask(llama.url)


def test_a_template_that_always_thinks_has_an_enforced_answer_among_its_thoughts(llama):
    message = {"content": "", "reasoning_content": "x"}
    llama.routes[CHAT] = lambda call: call.send_json({"choices": [{"message": message}]})
    assert ask(llama.url, grammar='root ::= "x"').text == "x"
    assert ask(llama.url).text == ""

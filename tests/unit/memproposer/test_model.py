import socket

import pytest

from memproposer import model
from memproposer.prompt import SEARCH_GRAMMAR
from tests.support.fake_llama import CHAT, error, fake_llama
from tests.support.proposer import chat, facts, suggest_statements


@pytest.fixture
def name(write):
    return write("a.md", chat("I live in York."))


@pytest.fixture
def stopped():
    with fake_llama() as server:
        return server


def loading(call):
    call.send_json(error(503, "Loading model"), 503)


def test_a_refusal_of_enforced_json_is_retried_once_without(propose, name, llama):
    def refuse(call):
        call.send_json(error(400, "no grammars here"), 400)

    llama.routes[CHAT] = lambda call: (refuse if "grammar" in call.received.json else suggest_statements)(call)
    assert propose(name).texts == ["I live in York."]
    assert [body.get("grammar") for body in llama.chats] == [SEARCH_GRAMMAR, None]

    llama.routes[CHAT] = refuse
    result = propose(name, "--force")
    assert (result.exit_code, len(result.sent)) == (1, 2)


def test_the_running_profile_is_used_and_waited_for(propose, name, llama, stopped):
    llama.routes["/health"] = loading
    llama.routes[CHAT] = lambda call: (loading if len(llama.chats) < 4 else suggest_statements)(call)
    result = propose(name, "--servers", f"4b={stopped.url}, 05b={llama.url}", url=None)
    assert (result.exit_code, result.texts) == (0, ["I live in York."])
    assert f"profile 05b: model Qwen2.5-0.5B, url {llama.url}" in result.stderr
    assert result.stderr.count("Waiting for the model") == 1


def test_a_profile_that_is_given_is_never_swapped_for_another(propose, name, llama, stopped):
    result = propose(name, "--profile", "05b", "--servers", f"4b={llama.url},05b={stopped.url}", url=None)
    assert (result.exit_code, llama.requests) == (1, [])
    assert f"no model is running at {stopped.url}. Start one with `docker compose --profile 05b up" in result.stderr


def test_a_model_that_never_loads_ends_the_run(propose, write, llama):
    llama.routes[CHAT] = loading
    result = propose(write("a.md", chat(*facts(3))), "--chunk-chars", "50", "--timeout", "0.5")
    assert (result.exit_code, result.stderr.count("failed: ")) == (1, 1)


def test_a_container_that_does_not_listen_yet_is_waited_for(propose, name, llama, monkeypatch):
    llama.stop()
    monkeypatch.setattr(socket, "gethostbyname", lambda _: "192.0.2.1")  # only looked at: requests stay on loopback
    monkeypatch.setattr(model.time, "sleep", lambda _: llama.start())
    result = propose(name, "--servers", f"4b={llama.url}", url=None)
    assert result.texts == ["I live in York."]
    assert f"Waiting for {llama.url} to start" in result.stderr

"""The prompt cache of the real llama-server, by its own count of the tokens that it read."""

from contextlib import ExitStack, contextmanager

import pytest

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING, TOOLS
from tests.support.proxy import assistant, running_proxy, user
from tests.support.real_llama import PLAIN_TEMPLATE, THINK_TEMPLATE, real_llama

DONE = "read ahead:"
ALLOWED = 18  # tokens beyond the question
OFFERED = {"tools": TOOLS[:1], "tool_choice": "none"}  # newer servers refuse ignore_eos where a tool may be called


class Operator:
    def __init__(self, proxy):
        self.proxy = proxy

    @contextmanager
    def then_pause(self):
        rounds = self.proxy.log.count(DONE)
        yield
        self.proxy.wait_for_log(DONE, rounds + 1, seconds=200)

    def ask(self, history, question):
        """Adds the turn to the history, and returns how many tokens were read beyond the question."""
        size = len(self.proxy.client.post("/tokenize", json={"content": question}).json()["tokens"])
        with self.then_pause():
            reply = self.proxy.ask([*history, user(question)], max_tokens=24, ignore_eos=True, seed=1, **OFFERED)
        history += [user(question), assistant(reply.text)]
        return reply.timings.prompt_n - size

    def approve(self, text):
        with self.then_pause():
            self.proxy.store.add(Draft(text))


@pytest.fixture
def operator_with(memdir):
    Store(memdir / "memstore.db").load([Draft(text) for text in STANDING[:3]])
    with ExitStack() as stack:

        def operator_with(place, template, *server_flags):
            server = stack.enter_context(real_llama(*server_flags, template=template))
            proxy = stack.enter_context(running_proxy(server.port, "--place", place, "--refresh", 0.1, memdir=memdir))
            proxy.wait_for_log(DONE, seconds=200)
            return Operator(proxy)

        yield operator_with


@pytest.mark.parametrize(
    ("place", "template", "server_flags"),
    [("system", THINK_TEMPLATE, ()), ("user", PLAIN_TEMPLATE, ()), ("system", PLAIN_TEMPLATE, ("-np", 4, "-kvu"))],
    ids=["system", "user", "four slots"],
)
def test_after_a_pause_only_the_question_is_read_in_an_old_chat_and_a_new(operator_with, place, template, server_flags):
    operator, old = operator_with(place, template, *server_flags), []
    operator.ask(old, "Tell me about bees.")  # the first sight of the tools
    operator.approve("I keep two hives.")
    assert operator.ask(old, "And wasps?") <= ALLOWED
    assert operator.ask([], "What is my name?") <= ALLOWED


def test_remember_in_a_new_chat_costs_neither_chat_its_cache(operator_with):
    operator, old = operator_with("user", PLAIN_TEMPLATE), []
    operator.ask(old, "Tell me about bees.")
    with operator.then_pause():
        new = [
            user("remember: I keep two hives."),
            assistant(operator.proxy.ask("remember: I keep two hives.", **OFFERED).text),
        ]
    assert operator.ask(new, "What do I keep?") <= ALLOWED
    assert operator.ask(old, "And wasps?") <= ALLOWED


def test_without_a_ram_cache_the_chat_in_progress_keeps_the_slot(operator_with):
    operator, history = operator_with("system", THINK_TEMPLATE, "--cache-ram", 0), []
    operator.ask(history, "Tell me about bees.")
    operator.approve("I keep two hives.")
    assert operator.ask(history, "And wasps?") <= ALLOWED


def test_memory_is_not_what_overflows_the_context(memdir):
    Store(memdir / "memstore.db").load([Draft(text) for text in STANDING])
    with real_llama("-c", 256) as server, running_proxy(server.port, "--no-read-ahead", memdir=memdir) as proxy:
        reply = proxy.ask("tea " * 120, max_tokens=20, ignore_eos=True)
        assert reply.timings.predicted_n == 20
        assert "the context would overflow" in proxy.log
        assert STANDING[-1] in proxy.log

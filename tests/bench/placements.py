"""The ways of adding memory that the first-word benchmark compares. Each is a way to send a chat to one server."""

import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from memproxy.prompt.placement import BESIDE, BLOCK, CONTEXT
from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING, facts_about
from tests.support.proxy import client_for, running_proxy, user

STAGE = """# @hook before-model
import json, sys
print(json.dumps({"context": "Subject: " + json.load(sys.stdin)["query"].split()[-1]}))
"""
READ_AHEAD_DONE = "read ahead:"


def _lines(facts):
    return "\n".join(f"- {fact}" for fact in facts)


def _system(facts):
    return {"role": "system", "content": BLOCK.format(facts=_lines(facts))}


def _bare(facts, history, question):
    return [*history, user(question)]


def _in_system(facts, history, question):
    return [_system(facts), *history, user(question)]


def _in_system_with_context(facts, history, question):
    return _in_system(facts, history, question + CONTEXT.format(context=f"Subject: {question.split()[-1]}"))


def _in_question(facts, history, question):
    return [*history, user(BESIDE["user"].format(facts=_lines(facts)) + question)]


def _recalled_in_question(facts, history, question):
    return _in_question(facts_about(question), history, question)


def _recalled_in_system(facts, history, question):
    return _in_system(facts_about(question), history, question)


class Rebuilt:
    """A placement rebuilt in a few lines, with our wording, and sent straight to the server."""

    def __init__(self, client, place):
        self.client = client
        self._place = place
        self._facts = list(STANDING)

    def messages(self, history, question):
        return self._place(self._facts, history, question)

    def approve(self, fact):
        self._facts.append(fact)

    @contextmanager
    def then_pause(self):
        yield


class Proxied:
    def __init__(self, proxy, pauses):
        self.client = proxy.client
        self._proxy = proxy
        self._pauses = pauses

    def messages(self, history, question):
        return [*history, user(question)]

    def approve(self, fact):
        with self.then_pause():
            self._proxy.store.add(Draft(fact))

    @contextmanager
    def then_pause(self):
        """The operator takes long enough for read-ahead to finish."""
        rounds = self._proxy.log.count(READ_AHEAD_DONE)
        yield
        if self._pauses:
            self._proxy.wait_for_log(READ_AHEAD_DONE, rounds + 1, seconds=300)


@contextmanager
def _rebuilt(place, server, questions, tools):
    with client_for(server.url) as client:
        yield Rebuilt(client, place)


@contextmanager
def _proxied(server, questions, tools, *, place="system", pauses=True, stage=False, recall=False):
    with tempfile.TemporaryDirectory() as folder:
        others = [Draft(fact, importance=1) for question in questions for fact in facts_about(question)]
        Store(Path(folder, "memstore.db")).load([*map(Draft, STANDING), *(others if recall else [])])
        Path(folder, "subject.py").write_text(STAGE)
        arguments = ["--place", place, "--refresh", 0.1, "--stages", folder if stage else "none"]
        with running_proxy(server.port, *arguments, "--limit", 12 if recall else 20, memdir=folder) as proxy:
            proxy.wait_for_log(READ_AHEAD_DONE, seconds=300)
            sender = Proxied(proxy, pauses)
            if tools and pauses:
                with sender.then_pause():
                    proxy.ask("Hello", max_tokens=4, tools=tools)  # an earlier chat, so that the tools have been seen
            yield sender


BARE = "No memory, no proxy"
MANUAL = "Facts in the system message, rebuilt each turn"
OURS = "**qwen-memstore, `system`**"
PLACEMENTS = {
    BARE: partial(_rebuilt, _bare),
    MANUAL: partial(_rebuilt, _in_system),
    "The same, with a stage's context": partial(_rebuilt, _in_system_with_context),
    "Facts in the last question": partial(_rebuilt, _in_question),
    "3 recalled facts in the last question (mem0's way)": partial(_rebuilt, _recalled_in_question),
    "3 recalled facts in the system message (Open WebUI's way)": partial(_rebuilt, _recalled_in_system),
    OURS: _proxied,
    "**qwen-memstore, `user`**": partial(_proxied, place="user"),
    "qwen-memstore, with a stage's context": partial(_proxied, stage=True),
    "qwen-memstore, with recall": partial(_proxied, recall=True),
    "qwen-memstore, no pause at all": partial(_proxied, pauses=False),
}

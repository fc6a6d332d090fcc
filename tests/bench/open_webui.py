"""The tokens that the model reads before each first word, with the real Open WebUI as the front end.

PROGRAM is the path of its `open-webui` command, installed apart; it needs neither torch nor sentence-transformers.
Every way gets the same facts and questions, and replies of one length. A pause lets the model read 3 tokens a second,
and what it has begun by then is part of the next wait. What a task writes is not counted.
"""

import json
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click

from memproxy.prompt.messages import TASK_HEADING
from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING, facts_about, questions
from tests.support.machine import Machine
from tests.support.meter import TOKENS_A_SECOND
from tests.support.open_webui import open_webui
from tests.support.proxy import CHAT, wait_for

REPLY_GRAMMAR = 'root ::= "The" [a-z ]+'  # as a real model's, a reply starts with no space for Open WebUI to strip
REPLY_WORDS = "The water stone field light river house music paper green window garden market winter bridge"


class Way(NamedTuple):
    name: str
    proxy_flags: tuple | None = None  # None for a bare server
    own_memory: str = ""  # the type that the facts have in Open WebUI's memory
    has_tools: bool = False


WAYS = [
    Way("Bare server, no memory"),
    Way("Open WebUI's memory, default (`user`)", own_memory="user"),
    Way("Open WebUI's memory, `context`", own_memory="context"),
    Way("**qwen-memstore**", ()),
    Way("Built-in tools on: bare server, no memory", has_tools=True),
    Way("Built-in tools on: qwen-memstore", (), has_tools=True),
    Way("Built-in tools on: qwen-memstore, `--drop-tools all`", ("--drop-tools", "all"), has_tools=True),
]


class Watch:
    """Keeps the counting model's replies short and in whole words, and notes the meter's count at each reply."""

    def __init__(self, machine, reply_tokens):
        words = [[token, 100] for token in machine.tokens_of(REPLY_WORDS)]
        self.counts = []
        self._fields = {
            "max_tokens": reply_tokens,
            "logit_bias": words,
            "grammar": REPLY_GRAMMAR,
            "tool_choice": "none",
        }
        self._meter = machine.meter
        self._pass_on, machine.meter.pass_on = machine.meter.pass_on, self._watch

    def _watch(self, method, path, headers, body):
        if path != CHAT:
            return self._pass_on(method, path, headers, body)
        chat = json.loads(body) | self._fields | {"seed": len(self.counts)}
        response = self._pass_on(method, path, headers, json.dumps(chat).encode())
        if not chat["messages"][-1]["content"].startswith(TASK_HEADING):
            self.counts.append(self._meter.tokens)
        return response


def has_arrived(proxy, question):
    return any(chat["question"] == question for chat in proxy.client.get("/memory/api/chats").json()["chats"])


def ask(machine, watch, chat, question):
    """Return the meter's count at the first word."""
    replies = len(watch.counts)
    machine.meter.stop_reading_ahead()
    chat.send(question)
    while len(watch.counts) == replies:
        # A step that is under way when the question comes is part of its wait.
        was_holding = machine.meter.is_holding and has_arrived(machine.proxy, question)
        time.sleep(0.3)
        if was_holding and len(watch.counts) == replies:
            machine.meter.allow(1)
    wait_for(chat.has_reply, 120, every=0.2)
    return watch.counts[-1]


def pause(machine, chat, until):
    """Let the model work until the meter's count is `until`. Return the count from which the next question waits."""
    machine.meter.allow(until - machine.meter.tokens)

    def is_over():
        return machine.meter.is_holding or (not chat.has_work() and (not machine.proxy or machine.proxy.is_idle()))

    wait_for(is_over, 300, what="the end of the pause", every=0.2)
    # The proxy's step that the meter holds is charged whole. A bare server reads on to the end of its task.
    return machine.meter.tokens if machine.proxy else min(machine.meter.tokens, until)


def run_chat(program, way, asked, *, has_tasks, seconds, reply_tokens):
    facts = [*STANDING, *(fact for question in asked for fact in facts_about(question))]
    has_proxy = way.proxy_flags is not None
    with tempfile.TemporaryDirectory() as folder:
        Store(Path(folder, "memstore.db")).load([Draft(fact) for fact in facts])
        server_flags = ("-c", 16384)  # the tools alone fill most of the usual context
        if has_proxy:
            server_flags += ("--slot-save-path", Path(folder, "snapshots"), "--cache-ram", 0)
        with Machine(Path(folder), *way.proxy_flags or (), has_proxy=has_proxy, server_flags=server_flags) as machine:
            watch = Watch(machine, reply_tokens)
            program.connect(str(machine.client.base_url).rstrip("/"), has_tools=way.has_tools)
            program.set_memories(facts if way.own_memory else [], way.own_memory)
            chat = program.new_chat(has_tasks=has_tasks)
            machine.pause()
            waits = []
            start = machine.meter.tokens
            for question in asked:
                first_word = ask(machine, watch, chat, question)
                waits.append(first_word - start)
                start = pause(machine, chat, first_word + seconds * TOKENS_A_SECOND)
            machine.meter.allow()
            wait_for(lambda: not chat.has_work(), 300, every=0.2)
    return waits


def cell(waits):
    first, *later = waits
    return f"{first}, then {mean(later):.0f} ({max(later)})"


def report(program, ways, asked, **settings):
    print("Tokens read before the first word: the first turn, then the mean (worst) of the others\n")
    print("| | Tasks off | Tasks on |\n|---|---|---|")
    for way in ways:
        cells = [cell(run_chat(program, way, asked, has_tasks=has_tasks, **settings)) for has_tasks in (False, True)]
        print(f"| {way.name} | {' | '.join(cells)} |", flush=True)


@click.command(help=__doc__)
@click.argument("program", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
@click.option("--turns", default=8)
@click.option("--pause", "seconds", default=60, help="Seconds from the end of a reply to the next question.")
@click.option("--reply-tokens", default=60)
@click.option("--seed", default=1, help="Chooses the questions.")
@click.option("--only", default="", help="Only the ways whose name holds this.")
def main(program, turns, seed, only, **settings):
    with open_webui(program) as running:
        report(running, [way for way in WAYS if only in way.name], questions(turns, seed), **settings)


if __name__ == "__main__":
    main()

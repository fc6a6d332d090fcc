"""A week of untidy use under default settings, played on the proxy and on a bare llama-server.

The real server runs the counting model, so the figures are tokens. A pause lets it read three of them a second.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median

import click

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import TOOLS
from tests.bench.week_script import FACTS, PROPOSER_CHAT, TYPED_WORDS_A_SECOND, script
from tests.support.machine import Machine
from tests.support.meter import TOKENS_A_SECOND
from tests.support.proxy import wait_for
from tests.support.real_llama import PLAIN_TEMPLATE, THINK_TEMPLATE, free_port
from tests.support.tiny_model import dictated

TEMPLATES = {"4b": THINK_TEMPLATE, "05b": PLAIN_TEMPLATE}
SPEEDS = {"4b": 1, "05b": 8}  # the small model has an eighth of the weights, and reads that much more in a pause
PAGE_FIELDS = {"tools": TOOLS, "tool_choice": "none"}
BUNDLED_STAGES = Path(__file__).parents[2] / "stages"
STAGE_ANSWER = '{"subject":"the matter in hand","intent":"get advice","terms":["matter","hand"]}'


class Player:
    """Plays the script's events, and notes each wait."""

    def __init__(self, memdir, *, has_proxy, types=False, flags=()):
        self.waits = []  # each with its label and profile
        self._memdir = memdir
        self._has_proxy = has_proxy
        self._types = types
        self._flags = flags
        self._chats = {}
        self._machine = None
        self._proposer = None

    def play(self, events):
        try:
            for name, *arguments in events:
                getattr(self, name)(*arguments)
        finally:
            self.shut_down()
        return self.waits

    def boot(self, profile):
        self.shut_down()
        self._profile = profile
        direct_port = free_port()
        # The 0.5B model, which the contextdef stage asks, runs under its own profile only.
        stage_port = direct_port if profile == "05b" else free_port()
        flags = "--profile", profile, "--direct-port", direct_port, "--stages", BUNDLED_STAGES, *self._flags
        machine = Machine(
            self._memdir,
            *flags,
            template=TEMPLATES[profile],
            server_flags=None if self._has_proxy else ("--cache-ram", 8192),
            has_proxy=self._has_proxy,
            env={"MEMSTORE_EMBEDDING_MODEL": DEFAULT_MODEL, "CONTEXTDEF_URL": f"http://127.0.0.1:{stage_port}"},
        )
        self._machine = machine.__enter__()
        machine.meter.stage_grammar = dictated(STAGE_ANSWER)

    def shut_down(self):
        if self._proposer:
            self._proposer.terminate()
            self._proposer.wait()
        if self._machine:
            self._machine.stop_proxy()
            self._machine.__exit__(None, None, None)
        self._machine = self._proposer = None

    def pause(self, seconds):
        self._machine.pause(seconds * SPEEDS[self._profile])

    def ask(self, chat, question, reply_tokens, label):
        history = self._chats.setdefault(chat, [])
        words = question.split(" ")
        if self._types:
            self._type(history, words)
        elif label != "during a proposer run":  # the proxy cannot see this typing, and the chunk is half read
            self.pause(len(words) / TYPED_WORDS_A_SECOND)
        self._send(history, question, reply_tokens, label)

    def regenerate(self, chat, reply_tokens):
        *self._chats[chat], question, _ = self._chats[chat]
        self._send(self._chats[chat], question["content"], reply_tokens, "regenerate")

    def remember(self, chat, text):
        if self._has_proxy:
            self._machine.ask(self._chats.get(chat, []), f"remember: {text}", **PAGE_FIELDS)

    def forget(self, text):
        """The entry is one that stands in every chat, which is the dearest kind."""
        if self._has_proxy:
            standing = self._machine.client.get("/memory/api/standing").json()["entries"]
            (entry,) = [entry for entry in standing if entry["text"] == text]
            self._machine.ask([], f"forget: #{entry['id']}", **PAGE_FIELDS)

    def start_proposer(self):
        """The bare server has no memory to propose for."""
        if not self._has_proxy:
            return
        machine = self._machine
        machine.pause()
        transcript = self._memdir / "old-chat.txt"
        transcript.write_text(PROPOSER_CHAT)
        machine.meter.allow(150)
        command = [Path(sys.executable).with_name("qwen-propose"), transcript, "--all", "--url", machine.proxy.url]
        command += ["--out", self._memdir / "proposals.json", "--state", self._memdir / "state.json"]
        self._proposer = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(lambda: machine.meter.is_holding, 120, what="the proposer to be in the middle of a chunk")

    def _send(self, history, question, reply_tokens, label):
        wait = self._machine.ask(history, question, reply_tokens, **PAGE_FIELDS)
        self.waits.append((label, self._profile, wait))

    def _type(self, history, words):
        """Enter follows the last word at once."""
        meter = self._machine.meter
        for count in range(len(words) + 1):
            draft = {"messages": history, "content": " ".join(words[:count]), "fields": PAGE_FIELDS}
            self._machine.client.post("/memory/chat/draft", json=draft).raise_for_status()
            if count < len(words):
                meter.allow_more(TOKENS_A_SECOND * SPEEDS[self._profile] / TYPED_WORDS_A_SECOND)
                self._until_quiet()

    def _until_quiet(self):
        meter, seen = self._machine.meter, -1
        while not meter.is_holding and (seen != len(meter.requests) or meter.is_busy):
            seen = len(meter.requests)
            time.sleep(0.05)


def run(events, **way):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "memstore.db"))
        store.load([Draft(text) for text in FACTS])
        return Player(Path(folder), **way).play(events)


def row(name, waits, bare):
    tokens, bare_tokens = ([wait.tokens for _, _, wait in some] for some in (waits, bare))
    gains = f"{mean(bare_tokens) / mean(tokens):.1f} | {max(bare_tokens) / max(tokens):.1f}"
    return f"| {name} | {len(tokens)} | {mean(tokens):.0f} | {median(tokens):.0f} | {max(tokens)} | {gains} |"


@click.command(help=__doc__)
@click.option("--seed", default=1, help="Chooses the questions, the replies' lengths and the pauses.")
@click.option("--prompts", type=click.File(), help="A JSON list of prompts, to use for the impersonal questions.")
@click.option("--typing/--no-typing", default=True, help="Also play the week with drafts, as at /memory/chat.")
@click.option("--each", is_flag=True, help="Print every wait.")
@click.argument("proxy_flags", nargs=-1)
def main(seed, prompts, typing, each, proxy_flags):
    events = script(random.Random(seed), json.load(prompts) if prompts else None)
    ways = {"Bare server": {"has_proxy": False}, "qwen-memstore": {"has_proxy": True, "flags": proxy_flags}}
    if typing:
        ways["qwen-memstore, typing at /memory/chat"] = ways["qwen-memstore"] | {"types": True}
    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(ways, pool.map(lambda way: run(events, **way), ways.values()), strict=True))

    bare = results["Bare server"]
    print("| Way | Turns | Mean | Median | Worst | Gain, mean | Gain, worst |\n|---|---:|---:|---:|---:|---:|---:|")
    for name, waits in results.items():
        print(row(name, waits, bare))
    for name, waits in results.items():
        print(row(f"{name}, 4b only", *([wait for wait in some if wait[1] == "4b"] for some in (waits, bare))))
    print(f"\nThe questions have a mean of {mean(wait.question for _, _, wait in bare):.0f} tokens.\n")
    print(f"| Mean wait | Turns | {' | '.join(results)} |\n|---|---:|{'---:|' * len(results)}")
    for field in (0, 1):
        for group in dict.fromkeys(wait[field] for wait in bare):
            columns = [[wait[2].tokens for wait in waits if wait[field] == group] for waits in results.values()]
            print(f"| {group} | {len(columns[0])} | {' | '.join(f'{mean(column):.0f}' for column in columns)} |")
    if each:
        for turn in zip(*results.values(), strict=True):
            label, profile, first = turn[0]
            print(profile, label, f"question {first.question}:", *(wait.tokens for _, _, wait in turn))


if __name__ == "__main__":
    main()

"""After a forget, the entry's text is in nothing that the product wrote.

A seeded operator uses the real proxy and llama-server at random. Each fact has a made-up word, its canary. The search
names no copy, so it also covers any that is added later: it reads the console and every file in the memory's folder.
"""

import json
import os
import random
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from memproxy.stages.options import BUNDLED
from memstore.store import Store
from tests.support.proxy import CHAT, assistant, client_for, running_proxy, user
from tests.support.real_llama import real_llama
from tests.support.tiny_model import counting_model, dictated

SEEDS = os.environ.get("TEST_SEEDS", "1").split()  # give more for a longer search
FACTS = ("I take {} every morning", "My neighbour is called {}", "The safe opens with {}")
QUESTIONS = ("Is {} any good?", "{}, again: what next?")
REPLIES = ("Mind the {} today.", "With {} you are fine.")
NOISY_STAGE = """# @hook after-reply
# @order 1
import json, sys
sys.exit(json.load(sys.stdin)["reply"])
"""


def program(name):
    return str(Path(sys.executable).with_name(name))


class Operator:
    def __init__(self, seed, llama, memdir, stages):
        self.dice = random.Random(seed)
        self.llama = llama
        self.memdir = memdir
        self.stages = stages
        self.store = Store(memdir / "memstore.db")
        self.running = ExitStack()
        self.proxy = None
        self.past_console = ""
        self.wordings = {}  # each entry's canaries, of which the last is in its text
        self.traces = {}  # each canary's forms in bytes
        self.forgotten = set()
        self.histories = []  # as a browser keeps them, forgotten words and all
        self.backup = None
        self.ever_found_in = set()
        self.has_found_tokens = False

    def remember(self):
        canary = self.new_canary()
        text = self.dice.choice(FACTS).format(canary)
        if self.dice.random() < 0.5:
            self.say(self.some_history(), f"remember: {text}")
        else:
            self.memstore("add", text)
        self.wordings[self.store.find()[-1].id] = [canary]

    def chat(self):
        question = self.dice.choice(QUESTIONS).format(self.some_word())
        reply = self.dice.choice(REPLIES).format(self.some_word())
        self.say(self.some_history(), question, **dictated(reply))

    def chat_in_the_terminal(self):
        if self.proxy is None:
            self.start()
        command = [program("qwen-memchat"), "--port", str(self.proxy.port)]
        subprocess.run(command, input=f"Tell me about {self.some_word()}\n", text=True, check=True)

    def edit(self):
        entry_id, canary = self.some_entry(), self.new_canary()
        self.memstore("edit", entry_id, self.dice.choice(FACTS).format(canary))
        self.wordings[entry_id].append(canary)

    def leave_proposals(self):
        """One proposal is loaded, with a known fact in its quote. Another repeats a fact, and waits."""
        canary = self.new_canary()
        quoted = {"text": f"I play {canary}", "quote": f"{self.some_word()} and {canary}"}
        self.memstore("propose", "-", input=json.dumps([quoted]).encode())
        self.wordings[self.store.find()[-1].id] = [canary]
        waiting = {"text": f"I depend on {self.some_word()}", "quote": "I depend on it"}
        (self.memdir / f"proposals_{len(self.traces)}.json").write_text(json.dumps([waiting]))

    def back_up_or_restore(self):
        if self.backup is None:
            self.backup = self.memstore("backup"), {id: words[-1] for id, words in self.wordings.items()}
            return
        (data, canaries), self.backup = self.backup, None
        self.look()
        self.memstore("restore", "--force", "-", input=data)
        for entry_id in list(self.wordings):
            if self.wordings[entry_id][-1] != canaries.get(entry_id):
                self.forgotten.update(self.wordings.pop(entry_id))
        self.forgotten -= set(canaries.values())
        self.wordings = {id: [canary] for id, canary in canaries.items()} | self.wordings

    def forget(self):
        entry_id = self.some_entry()
        self.look()
        way = self.dice.choice(["command", "chat", "page"])
        if way == "command" or self.proxy is None:
            self.memstore("forget", entry_id)
        elif way == "chat":
            assert self.say(self.some_history(), f"forget: #{entry_id}").startswith("**Forgotten**")
        else:
            self.proxy.client.post("/memory/api/forget", json={"ids": [entry_id]}).raise_for_status()
        self.forgotten.update(self.wordings.pop(entry_id))

    def forget_right_after_a_reply(self):
        entry_id = self.some_entry()
        self.say([], "And now?", **dictated(f"Mind the {self.wordings[entry_id][-1]}."))
        self.proxy.client.post("/memory/api/forget", json={"ids": [entry_id]}).raise_for_status()
        self.forgotten.update(self.wordings.pop(entry_id))

    def forget_while_the_model_writes(self):
        if self.proxy is None:
            self.start()
        entry_id = self.some_entry()
        reply = f"Mind the {self.wordings[entry_id][-1]}. " * 6
        body = {"messages": [user("And then?")], "stream": True, **dictated(reply)}
        with self.proxy.client.stream("POST", CHAT, json=body) as response:
            lines = response.iter_lines()
            next(lines)
            self.memstore("forget", entry_id)
            list(lines)
        self.forgotten.update(self.wordings.pop(entry_id))

    def kill_a_forget(self):
        entry_id = self.some_entry()
        with subprocess.Popen([program("memstore"), "forget", str(entry_id)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and self.store.get_many([entry_id]):
                time.sleep(0.001)
            time.sleep(self.dice.uniform(0, 0.03))
            process.kill()
        self.memstore("list")
        self.forgotten.update(self.wordings.pop(entry_id))

    def kill_the_proxy(self):
        if self.proxy:
            self.proxy.process.kill()
            self.stop()

    def stop_the_proxy(self):
        self.stop()

    def start(self):
        profile = self.dice.choice(["4b", "05b"])
        flags = ("--profile", profile, "--stages", self.stages, "--record")
        variables = {"CONTEXTDEF_URL": self.llama.url}
        self.proxy = self.running.enter_context(
            running_proxy(self.llama.port, *flags, memdir=self.memdir, env=variables)
        )

    def stop(self):
        if self.proxy:
            self.proxy.stop()
            self.past_console += self.proxy.console
            self.proxy = None
        self.running.close()

    def say(self, history, text, **fields):
        if self.proxy is None:
            self.start()
        reply = self.proxy.ask([*history, user(text)], **fields).text
        history += [user(text), assistant(reply)]
        return reply

    def memstore(self, *arguments, input=b""):
        command = [program("memstore"), *map(str, arguments)]
        return subprocess.run(command, input=input, capture_output=True, check=True).stdout

    def some_history(self):
        if not self.histories or self.dice.random() < 0.4:
            self.histories.append([])
            return self.histories[-1]
        return self.dice.choice(self.histories)

    def some_entry(self):
        return self.dice.choice(sorted(self.wordings))

    def some_word(self):
        return self.wordings[self.some_entry()][-1]

    def new_canary(self):
        canary = "".join(self.dice.choice("bdfgklmprvz") + self.dice.choice("aiou") for _ in range(5))
        self.traces[canary] = {canary.encode()}
        with client_for(self.llama.url) as client:
            for spelling in (canary, f" {canary}"):
                tokens = client.post("/tokenize", json={"content": spelling}).json()["tokens"]
                self.traces[canary] |= {struct.pack(f"<{len(tokens)}i", *tokens)}
                self.traces[canary] |= {comma.join(map(str, tokens)).encode() for comma in (",", ", ")}
        return canary

    def look(self):
        """Check that no forgotten canary is anywhere, and that none at all is on the console."""
        console = self.past_console + (self.proxy.console if self.proxy else "")
        assert [canary for canary in self.traces if canary in console.lower()] == []
        for path in filter(Path.is_file, self.memdir.rglob("*")):
            with suppress(FileNotFoundError):
                data = path.name.encode() + path.read_bytes()
                data += data.lower()
                found = {canary for canary, traces in self.traces.items() if any(trace in data for trace in traces)}
                assert not found & self.forgotten, f"{found & self.forgotten} is left in {path}"
                if found:
                    self.ever_found_in.add(path.relative_to(self.memdir).parts[0].partition("_")[0])
                if any(canary.encode() not in data for canary in found):
                    self.has_found_tokens = True

    def play(self):
        often = [self.chat] * 6 + [self.remember, self.forget] * 2
        seldom = [self.chat_in_the_terminal, self.edit, self.leave_proposals, self.kill_the_proxy, self.kill_a_forget]
        seldom += [self.forget_right_after_a_reply, self.forget_while_the_model_writes, self.stop_the_proxy]
        actions = [*often, *seldom, self.back_up_or_restore] * 2
        self.dice.shuffle(actions)
        for action in actions:
            while len(self.wordings) < 2:
                self.remember()
            print(action.__name__)  # shown if the test fails
            action()
            self.look()
        self.stop()
        self.look()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_forgotten_canary_is_in_no_file(seed, memdir, tmp_path):
    stages = tmp_path / "stages"
    stages.mkdir()
    for stage in BUNDLED.glob("*_stage.py"):
        (stages / stage.name).write_text(stage.read_text())
    (stages / "noisy.py").write_text(NOISY_STAGE)

    (memdir / "snapshots").mkdir(parents=True)
    slots = ("--slot-save-path", memdir / "snapshots", "--cache-ram", 0)
    default_reply = ("--grammar", dictated("Noted.")["grammar"])

    with real_llama(*slots, *default_reply, "--n-predict", 200, model=counting_model()) as llama:
        operator = Operator(seed, llama, memdir, stages)
        with operator.running:
            operator.play()

    # The search can find a canary, and the play has put some in more places than the store.
    assert len(operator.forgotten) > 5
    assert len(operator.ever_found_in) >= 6, operator.ever_found_in
    assert operator.has_found_tokens

"""Tokens read after Enter, at /memory/chat and at `/`, in Chromium: `python -m tests.bench.while_typing PROMPTS`.

PROMPTS is a JSON list of texts. llama-server is real, with the counting model held to 3 tokens a second, and its
batches are counted as they run: one that is under way at Enter counts with the part that is left. A run takes as long
as the typing does, at 40 words a minute, so the cases run side by side, each with a server of its own.
"""

import json
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean

import click
from playwright.sync_api import expect, sync_playwright

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft
from memstore.store import Store
from tests.support.cache import REPO
from tests.support.chat_page import REPLY_MS, ChatPage
from tests.support.proxy import running_proxy
from tests.support.real_llama import THINK_TEMPLATE
from tests.support.slow_llama import slow_llama
from tests.support.tiny_model import counting_model, dictated

KEY_SECONDS = 60 / (40 * 5)  # A typist's word is five keys.
SPEED = 3
BATCH = 32
LONGEST_WAIT_MS = 300_000
LAST_KEYS = 30  # Where the model may catch up, the rest of a prompt is pasted.
QUIET_SECONDS = 2.5  # The model has caught up once it has rested for this long.
FACTS = json.loads(Path(__file__).with_name("recall_sets").joinpath("personal-nurse.json").read_bytes())["facts"]
PAGE_SETTINGS = {"custom": json.dumps(dictated("A") | {"max_tokens": 1})}
FEW_STANDING = ("--limit", 3, "--embedding-model", DEFAULT_MODEL)
SETTINGS = {
    "off": (*FEW_STANDING, "--recall-chars", 0),
    "on": (*FEW_STANDING, "--stages", REPO / "stages"),
}


def _is_chat(request):
    return request.url.endswith("/completions")


class Typist:
    def __init__(self, chat, llama):
        self.chat = chat
        self.page = chat.page
        self.llama = llama

    def wait_for_rest(self):
        began = time.time()
        while time.time() < max(began, self.llama.batches()[-1].ended) + QUIET_SECONDS:
            self.page.wait_for_timeout(100)

    def type(self, text):
        began = time.monotonic()
        for count, key in enumerate(text, 1):
            self.page.wait_for_timeout(1000 * max(began + count * KEY_SECONDS - time.monotonic(), 0))
            self.page.keyboard.insert_text(key)

    def new_chat(self):
        self.chat.inside.get_by_role("link", name="New chat").first.dispatch_event("click")
        expect(self.chat.replies).to_have_count(0, timeout=REPLY_MS)
        self.wait_for_rest()
        self.chat.box.focus()

    def send(self):
        """Press Enter, and return the tokens that the model read from then until its answer."""
        entered, response = self.press_enter()
        timing = response.request.timing
        answered = (timing["startTime"] + timing["responseEnd"]) / 1000
        batches = [batch for batch in self.llama.batches() if entered < batch.ended <= answered]
        return sum(min(batch.tokens, (batch.ended - entered) * SPEED) for batch in batches)

    def press_enter(self):
        """Return the time of the key and the response, once the page shows the reply."""
        replies = self.chat.replies.count()
        with self.page.expect_request_finished(_is_chat, timeout=LONGEST_WAIT_MS) as request:
            entered = time.time()
            self.page.keyboard.press("Enter")
        expect(self.chat.replies).to_have_count(replies + 1, timeout=REPLY_MS)
        expect(self.chat.inside.get_by_role("button", name="Send", exact=True)).to_be_visible(timeout=REPLY_MS)
        return entered, request.value.response()


@contextmanager
def typist(flags, *, framed, speed=SPEED):
    server_flags = ("-c", 8192, "-b", BATCH, "-ub", 64, "-fa", "off", "--cache-ram", 0)
    with tempfile.TemporaryDirectory() as memdir, sync_playwright() as playwright:
        Store(Path(memdir, "memstore.db")).load([Draft(fact["text"]) for fact in FACTS])
        Path(memdir, "snapshots").mkdir()
        server_flags += ("--slot-save-path", Path(memdir, "snapshots"))
        model = {"model": counting_model(), "template": THINK_TEMPLATE}
        with (
            slow_llama(*server_flags, tokens_a_second=speed, **model) as llama,
            running_proxy(llama.server.port, *flags, memdir=memdir) as proxy,
        ):
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                reduced_motion="reduce", viewport={"width": 900, "height": 400}
            )
            page.add_init_script(f"localStorage['LlamaUi.config'] ??= {json.dumps(json.dumps(PAGE_SETTINGS))}")
            person = Typist(ChatPage(page, proxy.url, framed=framed).new_chat(), llama)
            person.new_chat()
            person.type("Hello")  # The proxy learns the page's fields from its first chat.
            person.send()
            yield person


def typed(prompts, flags, *, patient):
    counts = []
    with typist(flags, framed=True) as person:
        for prompt in prompts:
            person.new_chat()
            if patient:
                person.chat.box.fill(prompt[:-LAST_KEYS])
                person.type(prompt[-LAST_KEYS:])
                person.wait_for_rest()
            else:
                person.type(prompt)
            counts.append(person.send())
            print(f"{len(prompt)} characters: {counts[-1]:.1f} tokens", file=sys.stderr)
    return counts


def on_the_plain_page(prompts, flags):
    """Nothing is read before Enter here, so neither the typing nor the model needs to be slow."""
    counts = []
    with typist(flags, framed=False, speed=1000) as person:
        for prompt in prompts:
            person.new_chat()
            person.chat.box.fill(prompt)
            _, response = person.press_enter()
            last_event = response.text().split("data: ")[-2]
            counts.append(json.loads(last_event)["timings"]["prompt_n"])
    return counts


def thrown_away(prompts, flags):
    """Return how many tokens later a question in another chat is answered, after a long paste was given up."""

    def ask_in_the_first_chat(question, *, after_draft):
        person.new_chat()
        if after_draft:
            person.chat.box.fill(after_draft)
            person.page.wait_for_timeout(random.Random(question).uniform(3000, 14000))
            person.chat.box.fill("")
        person.page.evaluate("hash => { location.hash = hash }", first_chat)
        expect(person.chat.replies.first).to_be_visible(timeout=REPLY_MS)
        person.chat.box.fill(question)
        return person.send()

    with typist(flags, framed=True) as person:
        person.wait_for_rest()
        first_chat = person.page.evaluate("location.hash")
        paste = " ".join(prompts)[:2000]
        undisturbed = ask_in_the_first_chat("And number 0?", after_draft="")
        return [
            ask_in_the_first_chat(f"And number {n}?", after_draft=f"{n} {paste}") - undisturbed for n in range(1, 5)
        ]


CASES = {
    "The page at `/`": on_the_plain_page,
    "Sent at once": partial(typed, patient=False),
    "Sent after the model has caught up": partial(typed, patient=True),
    "Delay from a draft that was thrown away": thrown_away,
}


@click.command(help=__doc__)
@click.argument("prompts", type=click.File("rb"))
@click.option("--count", default=6, help="How many prompts to take, at even steps through their lengths.")
@click.option("--setting", "settings", type=click.Choice(SETTINGS), multiple=True, default=list(SETTINGS))
@click.option("--case", "cases", type=click.IntRange(1, len(CASES)), multiple=True, help="Run only this row.")
@click.option("--side-by-side", default=3, help="How many browsers type at a time.")
def main(prompts, count, settings, cases, side_by_side):
    by_length = sorted((prompt.strip() for prompt in json.load(prompts)), key=len)
    chosen = [by_length[int((n + 0.5) * len(by_length) / count)] for n in range(count)]
    print(f"Prompts of {', '.join(str(len(prompt)) for prompt in chosen)} characters\n")
    names = [name for number, name in enumerate(CASES, 1) if number in cases or not cases]
    runs = [(name, setting) for setting in settings for name in names]
    with ThreadPoolExecutor(side_by_side) as pool:
        results = [pool.submit(CASES[name], chosen, SETTINGS[setting]) for name, setting in runs]
        print("| Case | Stages and recall | Tokens, mean | Worst | Each |\n|---|---|---|---|---|")
        for (name, setting), result in zip(runs, results, strict=True):
            counts = result.result()
            each = " ".join(f"{tokens:.0f}" for tokens in counts)
            print(f"| {name} | {setting} | {mean(counts):.1f} | {max(counts):.0f} | {each} |", flush=True)


if __name__ == "__main__":
    main()

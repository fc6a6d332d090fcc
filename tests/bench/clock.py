"""The return to a chat after a restart, by the clock: the tiny model, with the server held to a share of a core."""

import signal
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import click

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING, questions
from tests.support.machine import Machine
from tests.support.proxy import ask, assistant, user
from tests.support.tiny_model import tiny_model

CYCLE_SECONDS = 0.1
REPLY = "It depends on how much time you have, so start small and write down what works. " * 8


@contextmanager
def throttled(process, share):
    has_ended = threading.Event()

    def throttle():
        while not has_ended.wait(CYCLE_SECONDS * share):
            process.send_signal(signal.SIGSTOP)
            time.sleep(CYCLE_SECONDS * (1 - share))
            process.send_signal(signal.SIGCONT)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def first_word(machine, history):
    """Return the reply of one token, and the seconds that it took."""
    began = time.perf_counter()
    reply = ask(machine.client, [*history, user("And what should I try first?")], max_tokens=1)
    return reply, time.perf_counter() - began


def after_a_restart(turns, share, *, has_proxy):
    history = [turn for question in questions(turns, 1) for turn in (user(question), assistant(REPLY))]
    with tempfile.TemporaryDirectory() as folder:
        Store(Path(folder, "memstore.db")).load([Draft(text) for text in STANDING])
        machine = Machine(Path(folder), has_proxy=has_proxy)
        machine.model = tiny_model()
        with machine:
            if has_proxy:
                machine.pause()
                machine.client.timeout = None
                machine.ask(history, "Thank you.", reply_tokens=2)
                machine.pause()
                machine.stop()
                machine.start()
                machine.pause()
                machine.ask([], "Hello.", reply_tokens=2)  # so that the old chat must be restored
                machine.pause()
            machine.client.timeout = None
            with throttled(machine.server.process, share):
                return first_word(machine, history)


@click.command(help=__doc__)
@click.option("--turns", default=8, help="Each has about 160 tokens.")
@click.option("--share", default=0.1, help="The server's share of one core.")
def main(turns, share):
    print("| Way | Tokens kept | Tokens read | Seconds to the first word | Of which not reading |")
    print("|---|---:|---:|---:|---:|")
    for name, has_proxy in (("Bare server", False), ("qwen-memstore", True)):
        reply, seconds = after_a_restart(turns, share, has_proxy=has_proxy)
        timings = reply.timings
        rest = seconds - timings.prompt_ms / 1000
        print(f"| {name} | {timings.cache_n} | {timings.prompt_n} | {seconds:.2f} | {rest:.2f} |", flush=True)


if __name__ == "__main__":
    main()

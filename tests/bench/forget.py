"""What one forget costs as the copies grow: `python -m tests.bench.forget [REPLIES]`.

The replies are passages of Python's own manual. Every reply repeats the medicine, as a standing entry may make it.
"""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics

import click

from hotwords.arrays import insert
from hotwords.database import writing
from hotwords.terms import hot_terms
from memstore.copies import chats, log_files
from memstore.entries import Draft
from memstore.store import Store

MEMSTORE = str(Path(sys.executable).with_name("memstore"))
REPLY_WORDS = 120
REPLIES_PER_CHAT = 5
FACTS = {"no reply repeats": "I keep bees in Tralee", "every reply repeats": "I take warfarin for my heart"}


def make_replies(count):
    dice = random.Random(count)
    words = " ".join(topics.values()).split()
    starts = [dice.randrange(len(words) - REPLY_WORDS) for _ in range(count)]
    return [" ".join(["Warfarin, warfarin:", *words[start : start + REPLY_WORDS]]) for start in starts]


def fill_defaults(folder, replies):
    """Write what the default settings keep: 200 entries, the hot words and the log."""
    others = [Draft(f"Fact number {number} is kept") for number in range(198)]
    Store(folder / "memstore.db").load([*map(Draft, FACTS.values()), *others])
    with writing(folder / "hotwords.db") as db:
        for reply in replies:
            insert(db, hot_terms(reply), "benchmark")
    for reply in replies:
        log_files.append(folder / "logs/proxy-4b.log", log_files.line(0, reply, holds_text=True))


def fill_chats(folder, replies):
    (folder / "transcripts").mkdir()
    for start in range(0, len(replies), REPLIES_PER_CHAT):
        turns = []
        for reply in replies[start : start + REPLIES_PER_CHAT]:
            turns += [{"role": "user", "content": "What is next?"}, {"role": "assistant", "content": reply}]
        (folder / f"transcripts/chat-4b-{start}-1.json").write_text(json.dumps({"messages": turns}))
    assert chats.read(folder / "transcripts/chat-4b-0-1.json")


def cost(folder, *arguments):
    """Run the command on a copy of the folder, three times, and describe the cheapest run."""
    runs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch, "memdir"))
            variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
            cpu_before, started = cpu_seconds(), time.perf_counter()
            subprocess.run([MEMSTORE, *arguments], env=variables | {"MEMDIR": copy}, check=True, capture_output=True)
            runs.append((cpu_seconds() - cpu_before, time.perf_counter() - started))
    return "{:.2f} s | {:.2f} s".format(*min(runs))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command(help=__doc__)
@click.argument("count", metavar="[REPLIES]", default=10_000)
def main(count):
    replies = make_replies(count)
    print(f"| With {count:,} stored replies | CPU | Wait |\n|---|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fill_defaults(folder, replies)
        print(f"| Baseline: `reject`, which cleans nothing | {cost(folder, 'reject', '1')} |")
        for setting in ("default settings", "all of them recorded too"):
            for entry_id, case in enumerate(FACTS, 1):
                print(f"| A fact that {case}, {setting} | {cost(folder, 'forget', str(entry_id))} |", flush=True)
            if not (folder / "transcripts").exists():
                fill_chats(folder, replies)


if __name__ == "__main__":
    main()

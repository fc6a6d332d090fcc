"""Recall's time and memory with many entries: `python -m tests.bench.recall_scale`.

The first 10,000 entries are indexed by the proxy, while it is asked to chat and to remember. The other 90,000 borrow
those vectors, which saves two minutes and makes search no cheaper.
"""

import random
import statistics
import string
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft
from memstore.recall.options import DEFAULT_BUDGET
from memstore.recall.recaller import Recaller
from memstore.standing import Standing, StandingSize
from memstore.store import Store
from tests.bench.recall import OWN_SETS, read_sets
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy

SMALL, LARGE = 10_000, 100_000
SETS = read_sets([OWN_SETS])[0].values()
FACTS = [fact["text"] for data in SETS for fact in data["facts"]]
QUESTIONS = [item["question"] for data in SETS for item in data["questions"]][::2]


def made_up(count):
    """Facts of about 100 characters, each with a rare name."""
    chance = random.Random(count)
    names = ("".join(chance.choices(string.ascii_lowercase, k=7)).title() for _ in range(count))
    return [Draft(f"{chance.choice(FACTS)} {name} said: {chance.choice(FACTS)}") for name in names]


def timed(action, *args, **options):
    start = time.perf_counter()
    action(*args, **options)
    return time.perf_counter() - start


def show(what, seconds):
    figures = (statistics.median(seconds), sorted(seconds)[int(0.95 * len(seconds))], max(seconds))
    print(f"| {what} | {' | '.join(f'{1000 * figure:.1f} ms' for figure in figures)} |", flush=True)


def vector_count(store):
    with store.database.reading() as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def while_indexing(proxy):
    proxy.store.load(made_up(SMALL))
    start, chats, saves = time.perf_counter(), [], []
    while vector_count(proxy.store) < SMALL:
        chats.append(timed(proxy.ask, QUESTIONS[len(chats) % len(QUESTIONS)]))
        saves.append(timed(proxy.ask, f"remember: I have counted to {len(saves)}."))
        time.sleep(0.3)
    show(f"A chat while {SMALL:,} entries are indexed, which took {time.perf_counter() - start:.0f} s", chats)
    show("A `remember:` meanwhile", saves)


def grow(store):
    store.load(made_up(LARGE - store.count()))
    with store.database.writing() as db:
        db.execute(
            "INSERT OR IGNORE INTO vectors SELECT id, model, vector FROM entries JOIN vectors ON entry_id = id % ? + 1",
            [SMALL],
        )


def in_process(store, size):
    chooser = Standing(store, StandingSize.for_profile("4b"))
    show(f"{size:,}: choosing the standing entries at the start", [timed(chooser.entries)])
    after_a_change = []
    for number in range(5):
        store.add(Draft(f"I own {size + number} buttons."))
        after_a_change.append(timed(chooser.entries))
    show(f"{size:,}: choosing them after a change", after_a_change)
    standing = {entry.id for entry in chooser.entries()}
    with closing(Recaller(store, DEFAULT_MODEL)) as recaller:
        show(f"{size:,}: loading the model and the indexes", [timed(recaller.wait)])
        show(f"{size:,}: one encoding, to compare", [timed(recaller.embedder().encode, text) for text in QUESTIONS])
        recalls = [timed(recaller.recall, text, standing=standing, budget=DEFAULT_BUDGET) for text in QUESTIONS]
        show(f"{size:,}: recall", recalls)
        show(f"{size:,}: the entries similar to one", [timed(recaller.similar, text) for text in FACTS[::4]])
        show(f"{size:,}: listing for Tidy, twice", [timed(recaller.untidy_pairs) for _ in range(2)])


def one_life():
    with tempfile.TemporaryDirectory() as memdir:
        store = Store(Path(memdir, "memstore.db"))
        store.load([Draft(text) for text in FACTS])
        in_process(store, store.count())


def peak_megabytes(proxy):
    status = Path(f"/proc/{proxy.process.pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return psutil.Process(proxy.process.pid).memory_info().rss / 2**20


def main():
    print("| What | Median | 95th percentile | Worst |\n|---|---|---|---|")
    one_life()
    with tempfile.TemporaryDirectory() as memdir, fake_llama() as llama:
        store = Store(Path(memdir, "memstore.db"))
        settings = {"memdir": memdir, "env": {"MEMSTORE_EMBEDDING_MODEL": DEFAULT_MODEL}}
        with running_proxy(llama.port, **settings) as proxy:
            show("A chat through the proxy with an empty store", [timed(proxy.ask, text) for text in QUESTIONS])
            while_indexing(proxy)
        for size in (SMALL, LARGE):
            if size == LARGE:
                grow(store)
            in_process(store, size)
            with running_proxy(llama.port, **settings) as proxy:
                proxy.ask("Where do I live?")
                while psutil.Process(proxy.process.pid).cpu_percent(interval=0.5) > 10:
                    pass  # still loading
                show(f"{size:,}: a chat through the proxy", [timed(proxy.ask, text) for text in QUESTIONS])
                print(f"| {size:,}: the proxy's memory | | | {peak_megabytes(proxy):.0f} MB |")


if __name__ == "__main__":
    main()

"""The stages' speed, and how well hotwords keeps to a topic: python -m tests.bench.stages [ARRAYS]"""

import ast
import itertools
import json
import os
import random
import statistics
import string
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from hotwords.arrays import insert
from hotwords.database import writing
from hotwords.forget import forget_words
from hotwords.pseudo import RELATED_TERMS, pseudo_query
from hotwords.terms import hot_terms
from memproxy.stages.catalog import SETTLE_SECONDS
from memproxy.stages.options import BUNDLED, StageSettings
from memproxy.stages.runner import StageRunner
from tests.support.real_llama import free_port

ROUNDS = 21
VOCABULARY = 200_000
TERMS_PER_ARRAY = 32
TOPICS = ("argparse", "_pydecimal", "ftplib", "logging/__init__", "mailbox", "tarfile", "threading", "turtle")


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def table(title, head, rows):
    print(f"\n### {title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def scanning(folder):
    folder.mkdir()
    for number in range(50):
        (folder / f"stage_{number}.py").write_text("# @hook before-model\n# @needs helper.py\n" + "pass\n" * 100)
    (folder / "stages.control").write_text("stage_1.py order=1\n")
    (folder / "_home").mkdir()
    (folder / "_home/helper.py").touch()
    time.sleep(SETTLE_SECONDS + 0.1)
    settings = StageSettings(folder, home=folder / "_home")
    cases = {
        "50 unchanged stages (target: under 1 ms)": StageRunner(settings, "4b").scan,
        "Baseline: reading all 50 afresh": lambda: StageRunner(settings, "4b").scan(),
        "`--stages none`": StageRunner(StageSettings(None), "4b").scan,
    }
    rows = [(name, f"{statistics.median(milliseconds(scan) for _ in range(201)):.4f}") for name, scan in cases.items()]
    table("Scanning", ("Case", "Median ms"), rows)


class Language:
    """Made-up words that occur as unevenly as real ones do (Zipf's law)."""

    def __init__(self):
        self.random = random.Random(1)
        self.words = [self.unknown_word() for _ in range(VOCABULARY)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(10, VOCABULARY + 10)))

    def unknown_word(self):
        return "".join(self.random.choices(string.ascii_lowercase, k=self.random.randint(5, 10)))

    def sample(self, count):
        return self.random.choices(self.words, cum_weights=self.weights, k=count)

    def fill(self, path, arrays):
        with writing(path) as db:
            db.execute("PRAGMA cache_size = -200000")
            for _ in range(arrays):
                insert(db, {term: 40 + len(term) * 6 for term in self.sample(TERMS_PER_ARRAY)}, "benchmark")


def process_ms(arguments, order, status=0, **variables):
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments],
        input=json.dumps(order),
        text=True,
        capture_output=True,
        env=os.environ | variables,
    )
    assert done.returncode == status, done.stderr
    return (time.perf_counter() - started) * 1000


def hotwords_speed(folder, largest):
    language, rows = Language(), []
    for arrays in (100, largest):
        path = folder / f"{arrays}.db"
        language.fill(path, arrays)
        times = defaultdict(list)
        for _ in range(ROUNDS):
            query = " ".join([*language.sample(8), language.unknown_word(), language.unknown_word()])
            order = {"query": query, "reply": " ".join(language.sample(200))}
            times["bare"].append(process_ms(["-c", "pass"], order))
            for stage in ("rag", "store"):
                times[stage].append(process_ms([BUNDLED / f"hotwords_{stage}_stage.py"], order, HOTWORDS_DB=str(path)))
        bare, rag, store = map(statistics.median, times.values())
        forget = milliseconds(lambda path=path: forget_words(language.sample(4), path))
        figures = (bare, 3 * bare + 50, rag, store, forget, path.stat().st_size / 1e6)
        rows.append((f"{arrays:,}", *(f"{figure:.1f}" for figure in figures)))
    head = ("Stored arrays", "`python -c pass`", "Target", "RAG stage", "Store stage", "Forget 4 words", "File, MB")
    table("Hotwords, in ms (stages: medians, with process start)", head, rows)


def missing_server():
    url, stage = f"http://127.0.0.1:{free_port()}", [BUNDLED / "contextdef_stage.py"]
    times = [process_ms(stage, {"query": "hello"}, status=1, CONTEXTDEF_URL=url) for _ in range(ROUNDS)]
    row = ("No server (target: under 500 ms)", f"{statistics.median(times):.1f}", f"{max(times):.1f}")
    table("Skipping contextdef", ("Case", "Median ms", "Worst ms"), [row])


def docstrings():
    """A corpus that was not written for this test: each of eight standard modules is a topic."""
    for topic in TOPICS:
        nodes = ast.walk(ast.parse(Path(sysconfig.get_path("stdlib"), f"{topic}.py").read_bytes()))
        texts = (ast.get_docstring(node) or "" for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
        yield from ((topic, text) for text in itertools.islice((text for text in texts if len(text) > 100), 50))


def topicality(path):
    corpus = list(docstrings())
    stored = [(topic, hot_terms(text)) for number, (topic, text) in enumerate(corpus) if number % 5]
    queries = [(topic, " ".join(text.split()[:15])) for topic, text in corpus[::5]]
    topics_of = defaultdict(Counter)
    with writing(path) as db:
        for topic, terms in stored:
            insert(db, terms, topic)
            for term in terms:
                topics_of[term][topic] += 1

    def most_frequent_neighbours(query):
        own = hot_terms(query).keys()
        counts = Counter(term for _, terms in stored if own & terms.keys() for term in terms if term not in own)
        return [term for term, _ in counts.most_common(RELATED_TERMS)]

    rows = []
    for name, related in (
        ("`hotwords pseudo`", lambda query: pseudo_query(path, query).related_terms),
        ("Baseline: most frequent terms of the matching arrays", most_frequent_neighbours),
    ):
        found = [(topic, topics_of[term]) for topic, query in queries for term in related(query)]
        on_topic = statistics.mean(spread[topic] > spread.total() / 2 for topic, spread in found)
        common = statistics.mean(len(spread) > len(TOPICS) / 2 for _, spread in found)
        rows.append((name, len(found), f"{on_topic:.0%}", f"{common:.0%}"))
    title = f"Related terms: {len(stored)} docstrings of {len(TOPICS)} modules, {len(queries)} held-out queries"
    table(title, ("Method", "Terms", "Mostly used in the query's topic", "Used in most topics"), rows)


def main(largest=100_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scanning(folder / "stages")
        missing_server()
        topicality(folder / "topics.db")
        hotwords_speed(folder, int(largest))


if __name__ == "__main__":
    main(*sys.argv[1:])

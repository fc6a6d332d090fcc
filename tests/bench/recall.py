"""Recall's hits and cost through the real proxy, beside mem0: `python -m tests.bench.recall [--sets FOLDER]`.

A set is a JSON file. `{"facts": [{"id", "text", "date"}], "questions": [{"question", "relevant"}]}` is a memory and
questions on it. A list of strings holds questions that should recall nothing, and is put to each `personal-*` memory.
"""

import json
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.dates import with_calendar_dates
from memstore.entries import Draft, clean_text
from memstore.recall.recaller import Recaller
from memstore.store import Store
from tests.bench.recall_mem0 import ask_mem0
from tests.support.fake_llama import fake_llama
from tests.support.proxy import assistant, running_proxy, user

OWN_SETS = Path(__file__).with_name("recall_sets")
MEM0_COUNTS = (3, 5, 20)
METHODS = {
    "Default": {"MEMSTORE_EMBEDDING_MODEL": DEFAULT_MODEL},
    "`--limit 0`": {"MEMSTORE_EMBEDDING_MODEL": DEFAULT_MODEL, "MEMPROXY_LIMIT": "0"},
    "Words only": {"MEMSTORE_EMBEDDING_MODEL": "none"},
}


class Question(NamedTuple):
    row: str
    text: str
    relevant: list | None  # None when nothing should be recalled
    previous: str = ""


class Outcome(NamedTuple):
    is_right: bool
    characters: int
    seconds: float


def read_sets(folders):
    """The memories with questions, the lists of impersonal questions, and the lives with changes, by name."""
    files = {path.stem: json.loads(path.read_text()) for folder in folders for path in sorted(folder.glob("*.json"))}
    memories = {name: data for name, data in files.items() if isinstance(data, dict)}
    return (
        {name: data for name, data in memories.items() if "questions" in data},
        {name: data for name, data in files.items() if isinstance(data, list) and isinstance(data[0], str)},
        {name: _with_changes(data) for name, data in memories.items() if "changes" in data or "updates" in data},
    )


def _with_changes(data):
    """A personal set's updates become facts that were stored after the others."""
    facts, changes = list(data["facts"]), list(data.get("changes", []))
    for number, update in enumerate(data.get("updates", [])):
        facts.append({"id": f"update {number}", "text": update["text"]})
        changes.append({"question": update["question"], "old": update["replaces"], "new": facts[-1]["id"]})
    return {"facts": facts, "changes": changes}


def texts_of(data):
    return {fact["id"]: clean_text(fact["text"]) for fact in data["facts"]}


def questions_of(name, data, impersonal):
    texts = texts_of(data)
    for row, items in ((name, data["questions"]), ("follow-ups", data.get("follow_ups", []))):
        for item in items:
            yield Question(row, item["question"], [texts[key] for key in item["relevant"]], item.get("previous", ""))
    if name.startswith("personal"):
        yield from (Question(row, text, None) for row, listed in impersonal.items() for text in listed)


def load(memdir, data):
    store = Store(memdir / "memstore.db")
    store.load([Draft(fact["text"], said_on=fact.get("date")) for fact in data["facts"]])
    return store


def judge(question, standing, recalled, seconds):
    is_right = not recalled if question.relevant is None else not {*standing, *recalled}.isdisjoint(question.relevant)
    return Outcome(is_right, sum(map(len, recalled)), seconds)


@contextmanager
def asking(data, variables):
    """Gives a function that asks the proxy, and returns the facts that stood and those that were recalled."""
    with tempfile.TemporaryDirectory() as memdir, fake_llama() as llama:
        entries = load(Path(memdir), data).find()
        as_sent = {e.text: with_calendar_dates(e.text, e.said_on) if e.said_on else e.text for e in entries}
        with running_proxy(llama.port, memdir=memdir, env=variables | {"MEMPROXY_READ_AHEAD": "false"}) as proxy:

            def ask(question, previous=""):
                before = [user(previous), assistant("I see.")] if previous else []
                proxy.ask([*before, user(question)])
                *earlier, last = [message["content"] for message in llama.chats[-1]["messages"]]
                llama.requests.clear()
                parts = "".join(earlier), last.replace(question, "")
                return [[text for text, sent in as_sent.items() if sent in part] for part in parts]

            yield ask


def through_proxy(data, questions, variables):
    with asking(data, variables) as ask:
        for question in questions:
            start = time.perf_counter()
            standing, recalled = ask(question.text, question.previous)
            yield judge(question, standing, recalled, time.perf_counter() - start)


def print_hits(sets, impersonal, with_mem0):
    outcomes = defaultdict(lambda: defaultdict(list))  # by row, then by method
    asked = {name: list(questions_of(name, data, impersonal)) for name, data in sets.items()}
    for name, questions in asked.items():
        for method, variables in METHODS.items():
            for question, outcome in zip(questions, through_proxy(sets[name], questions, variables), strict=True):
                outcomes[question.row][method].append(outcome)
    if with_mem0:
        jobs = [
            {"facts": list(texts_of(sets[name]).values()), "questions": [question.text for question in questions]}
            for name, questions in asked.items()
        ]
        for questions, results in zip(asked.values(), ask_mem0(jobs), strict=True):
            for question, (found, seconds) in zip(questions, results, strict=True):
                for count in MEM0_COUNTS:
                    outcomes[question.row][f"mem0, {count} facts"].append(judge(question, [], found[:count], seconds))

    for row in [row for row in outcomes if row.startswith("conv-")]:
        for method, some in outcomes[row].items():
            outcomes["conv-*, together"][method] += some
    methods = list(next(iter(outcomes.values())))
    print("Hits (for impersonal questions, silences) and mean recalled characters.\n")
    print(f"| Set | Questions | {' | '.join(methods)} |\n{'|---' * (len(methods) + 2)}|")
    for row, by_method in sorted(outcomes.items()):
        cells = [
            f"{statistics.mean(o.is_right for o in some):.0%}, {statistics.mean(o.characters for o in some):.0f}"
            for some in by_method.values()
        ]
        print(f"| {row} | {len(by_method['Default'])} | {' | '.join(cells)} |")
    times = [statistics.median(o.seconds for row in outcomes.values() for o in row[method]) for method in methods]
    print(f"| Median time: a whole chat, or mem0's search | | {' | '.join(f'{1000 * t:.0f} ms' for t in times)} |")


def count_changes(life, variables):
    """For how many changes the new fact is sent, and for how many only the outdated one."""
    texts = texts_of(life)
    new = outdated = 0
    with asking(life, variables) as ask:
        for change in life["changes"]:
            standing, recalled = ask(change["question"])
            sent = {*standing, *recalled}
            new += texts[change["new"]] in sent
            outdated += texts[change["old"]] in sent and texts[change["new"]] not in sent
    return new, outdated


def count_pairs(life):
    """How many of the changes Tidy lists, and how many other pairs."""
    texts = texts_of(life)
    changes = {(texts[change["old"]], texts[change["new"]]) for change in life["changes"]}
    with (
        tempfile.TemporaryDirectory() as memdir,
        closing(Recaller(load(Path(memdir), life), DEFAULT_MODEL)) as recaller,
    ):
        recaller.wait()
        listed = {(pair.older.text, pair.newer.text) for pair in recaller.untidy_pairs()}
    return len(listed & changes), len(listed - changes)


def print_changes(lives):
    print("\nQuestions on what has changed: the new fact is sent / only the outdated one is.\n")
    print(f"| Set | Changes | {' | '.join(METHODS)} | Tidy lists: changes / others |\n{'|---' * (len(METHODS) + 3)}|")
    for name, life in lives.items():
        counts = [*(count_changes(life, variables) for variables in METHODS.values()), count_pairs(life)]
        print(f"| {name} | {len(life['changes'])} | {' | '.join(f'{one} / {other}' for one, other in counts)} |")


@click.command(help=__doc__)
@click.option("--sets", "folders", multiple=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--own/--no-own", default=True, help="Whether to run the project's own sets too.")
@click.option("--mem0/--no-mem0", default=True, help="mem0 is installed on first use.")
def main(folders, own, mem0):
    sets, impersonal, lives = read_sets([OWN_SETS] * own + list(folders))
    if not sets:
        raise click.UsageError("there is no set of facts and questions to run")
    print_hits(sets, impersonal, mem0)
    print_changes(lives)


if __name__ == "__main__":
    main()

"""Recall's hits and cost through the real proxy, beside mem0: `python -m tests.bench.recall [--sets FOLDER]`."""

import json
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import click

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft, clean_text
from memstore.recall.recaller import Recaller
from memstore.store import Store
from tests.bench.recall_mem0 import ask_mem0
from tests.support.fake_llama import fake_llama
from tests.support.proxy import assistant, running_proxy, user

OWN_SETS = Path(__file__).with_name("recall_sets")
MEM0_COUNTS = (3, 5, 20)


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
    """The sets of facts, and the lists of impersonal questions, by name."""
    files = {path.stem: json.loads(path.read_text()) for folder in folders for path in sorted(folder.glob("*.json"))}
    sets = {name: data for name, data in files.items() if isinstance(data, dict) and "questions" in data}
    return sets, {name: data for name, data in files.items() if isinstance(data, list)}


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
    store.load([Draft(fact["text"], created_at=fact.get("date")) for fact in data["facts"]])
    return store


def judge(question, standing, recalled, seconds):
    is_right = not recalled if question.relevant is None else not {*standing, *recalled}.isdisjoint(question.relevant)
    return Outcome(is_right, sum(map(len, recalled)), seconds)


def through_proxy(data, questions, model):
    with tempfile.TemporaryDirectory() as memdir, fake_llama() as llama:
        load(Path(memdir), data)
        with running_proxy(llama.port, memdir=memdir, env={"MEMSTORE_EMBEDDING_MODEL": model}) as proxy:
            for question in questions:
                before = [user(question.previous), assistant("I see.")] if question.previous else []
                start = time.perf_counter()
                proxy.ask([*before, user(question.text)])
                seconds = time.perf_counter() - start
                *earlier, last = [message["content"] for message in llama.chats[-1]["messages"]]
                sent = [[text for text in texts_of(data).values() if text in part] for part in ("".join(earlier), last)]
                llama.requests.clear()
                yield judge(question, *sent, seconds)


def print_hits(sets, impersonal, with_mem0):
    outcomes = defaultdict(lambda: defaultdict(list))  # by row, then by method
    asked = {name: list(questions_of(name, data, impersonal)) for name, data in sets.items()}
    for name, questions in asked.items():
        for method, model in (("Default", DEFAULT_MODEL), ("Words only", "none")):
            for question, outcome in zip(questions, through_proxy(sets[name], questions, model), strict=True):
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


def print_updates(sets):
    print(
        "\n| Set | Updates | The old fact is pointed to | Facts with no update that get a pointer |\n|---|---|---|---|"
    )
    for name, data in sets.items():
        if updates := data.get("updates"):
            with tempfile.TemporaryDirectory() as memdir:
                store = load(Path(memdir), data)
                with closing(Recaller(store, DEFAULT_MODEL)) as recaller:
                    recaller.wait()
                    shown = [[match.entry.text for match in recaller.similar(new["text"])] for new in updates]
                    pointed = [recaller.similar(entry.text, other_than=entry.id) for entry in store.find()]
            found = [texts_of(data)[new["replaces"]] in texts for new, texts in zip(updates, shown, strict=True)]
            print(
                f"| {name} | {len(found)} | {statistics.mean(found):.0%} | {statistics.mean(map(bool, pointed)):.0%} |"
            )


@click.command(help=__doc__)
@click.option("--sets", "folders", multiple=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--own/--no-own", default=True, help="Whether to run the project's own sets too.")
@click.option("--mem0/--no-mem0", default=True, help="mem0 is installed on first use.")
def main(folders, own, mem0):
    sets, impersonal = read_sets([OWN_SETS] * own + list(folders))
    if not sets:
        raise click.UsageError("there is no set of facts and questions to run")
    print_hits(sets, impersonal, mem0)
    print_updates(sets)


if __name__ == "__main__":
    main()

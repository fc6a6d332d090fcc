"""The proposer's cost in tokens against the manual's method, and its quality: `python -m tests.bench.proposer`.

With `--url`, it measures and scores the model that runs there; without, the tiny test model.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click

from memcommon.profiles import PROFILES
from memproposer.pace import Pace
from memproposer.plan import make_plan
from memproposer.prompt import INSTRUCTIONS, question
from memproposer.settings import Settings
from memproposer.state import State
from tests.support.real_llama import THINK_TEMPLATE, real_llama

SET = Path(__file__).with_name("proposer_set")
LABELS = json.loads((SET / "labels.json").read_bytes())["chats"]
FILES = tuple(SET / name for name in LABELS)
FACTS = [fact for labels in LABELS.values() for fact in labels["facts"]]
SLOW = Pace()


class Cost(NamedTuple):
    chunks: int
    read: int
    written: int

    @property
    def seconds(self):
        return self.read * SLOW.read_seconds + self.written * SLOW.write_seconds


def answer(facts):
    items = [{key: fact[key] for key in ("quote", "text", "kind") if key in fact} for fact in facts]
    return json.dumps(items, separators=(",", ":"))


def manual_chunks(text, limit):
    chunks = [""]
    for line in text.splitlines(keepends=True):
        if len(chunks[-1]) + len(line) > limit:
            chunks.append("")
        chunks[-1] += line
    return chunks


def operator_lines(path):
    operator, assistant = LABELS[path.name]["markers"]
    return "".join(re.findall(rf"{operator}.*?(?={assistant}|\Z)", path.read_text(), re.MULTILINE | re.DOTALL))


def read_by_server(client, text):
    return client.ask(INSTRUCTIONS, question(text), grammar=None, max_tokens=1).timings


def cost(client, chunks, instruction_tokens):
    """The instructions count once. Whatever else the server still had from an earlier method counts as read."""
    timings = [read_by_server(client, chunk) for chunk in chunks]
    read = instruction_tokens + sum(one.prompt_n + max(0, one.cache_n - instruction_tokens) for one in timings)
    answers = [answer(fact for fact in FACTS if fact["quote"] in chunk) for chunk in chunks]
    return Cost(len(chunks), read, sum(client.count_tokens(text) + 1 for text in answers))  # and the token that ends it


def speed(settings, scratch):
    ours = [chunk.text for chunk in make_plan(settings, State(scratch / "unused.json")).chunks]
    methods = {
        "The manual's: the whole transcript": [path.read_text() for path in FILES],
        "The manual's, with markers": [operator_lines(path) for path in FILES],
    }
    methods = {
        name: [chunk for text in texts for chunk in manual_chunks(text, settings.chunk_chars)]
        for name, texts in methods.items()
    } | {"qwen-propose": ours}
    with settings.client() as client:
        read_by_server(client, "One")
        instructions = read_by_server(client, "Two").cache_n  # all that two questions share
        costs = {name: cost(client, chunks, instructions) for name, chunks in methods.items()}
        own_words = sum(map(client.count_tokens, ours))
        words = sum(client.count_tokens(fact[key]) for fact in FACTS for key in ("quote", "text"))
        syntax = (client.count_tokens(answer(FACTS)) - words) / len(FACTS)
        nothing = client.count_tokens("[]") + 1
    mine = costs["qwen-propose"]
    print(f"{len(FILES)} chats of {sum(len(path.read_text()) for path in FILES):,} characters, {len(FACTS)} facts.")
    print("Tokens read are the server's figures. Tokens written are counted from the expected answers.")
    print("Every method is given the same short instructions and the same compact answers.\n")
    print("| Method | Chunks | Read | Written | Time at 0.33 and 0.67 s | Ratio |\n|---|---|---|---|---|---|")
    for name, one in (costs | {"Reading the operator's own words once": Cost(0, own_words, 0)}).items():
        ratio = one.seconds / mine.seconds
        print(f"| {name} | {one.chunks or ''} | {one.read:,} | {one.written} | {one.seconds:,.0f} s | {ratio:.2f} |")
    whole = next(iter(costs.values()))
    if settings.chunk_chars == PROFILES["4b"].chunk_chars:
        low, high = (whole.chunks * minutes * 60 / mine.seconds for minutes in (5, 10))
        print(f"\nAt the manual's own figure of 5 to 10 minutes a chunk, the first ratio is {low:.0f} to {high:.0f}.")
    floor = own_words * SLOW.read_seconds
    rows = [
        ("Instructions, read once (tokens)", instructions, "at most 250"),
        ("Read per chunk beyond its text", f"{(mine.read - instructions - own_words) / mine.chunks:.1f}", "at most 25"),
        ("Syntax per suggestion", f"{syntax:.1f}", "at most 10"),
        ("Nothing here", nothing, "at most 4"),
        (
            "Times faster than the whole transcript",
            f"{whole.seconds / mine.seconds:.2f}",
            "at least 5",
        ),
        ("Times the operator's own words", f"{mine.seconds / floor:.2f}", "at most 1.5"),
        ("The same for each further chat", f"{(mine.seconds - instructions * SLOW.read_seconds) / floor:.2f}", ""),
    ]
    print("\n| Figure | Measured | Goal |\n|---|---|---|")
    for row in rows:
        print("| {} | {} | {} |".format(*row))


def score(proposals):
    """The facts found, the traps fallen into by kind, and the proposals that are neither."""
    found, trapped, other = set(), Counter(), []
    for proposal in proposals:
        labels = LABELS[proposal["source_id"]]
        traps, facts = (
            [label for label in labels[group] if re.search(label["pattern"], proposal["text"], re.IGNORECASE)]
            for group in ("traps", "facts")
        )
        trapped.update(trap["kind"] for trap in traps)
        if not traps:
            found.update(fact["text"] for fact in facts)
        if not (traps or facts):
            other.append(proposal["text"])
    return found, trapped, other


def quality(settings, scratch):
    out = scratch / "proposals.json"
    command = [Path(sys.executable).with_name("qwen-propose"), *FILES, "--out", out, "--state", scratch / "state.json"]
    run = subprocess.run([*command, "--url", settings.url, "--profile", settings.profile], stdout=sys.stderr)
    proposals = json.loads(out.read_bytes()) if out.exists() else []
    found, trapped, other = score(proposals)
    traps = Counter(trap["kind"] for labels in LABELS.values() for trap in labels["traps"])
    print("\n| Quality of this model, on the model-labelled set | |\n|---|---|")
    print(f"| Every chunk answered | {'no' if run.returncode else 'yes'} |\n| Proposals | {len(proposals)} |")
    print(f"| Expected facts found | {len(found)} of {len(FACTS)} |")
    for kind, count in traps.items():
        print(f"| Trap: {kind} ({count} set) | {trapped[kind]} proposed |")
    print(f"| Neither expected nor a trap | {len(other)} |")
    print("".join(f"\n- Unlabelled: {text}" for text in other))


@click.command(help=__doc__)
@click.option("--url", help="A running llama-server.")
@click.option("--profile", type=click.Choice(list(PROFILES)), default="4b", help="Sets the chunk size.")
@click.option("--only", type=click.Choice(["speed", "quality"]), help="On a slow 4B, speed takes over an hour.")
def main(url, profile, only):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = url or stack.enter_context(real_llama(template=THINK_TEMPLATE)).url
        chosen = PROFILES[profile]
        settings = Settings(FILES, profile, url, chosen.model, chosen.chunk_chars, chosen.call_timeout)
        for part in (speed, quality):
            if only in (None, part.__name__):
                part(settings, scratch)


if __name__ == "__main__":
    main()

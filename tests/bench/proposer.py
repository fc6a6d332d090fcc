"""The proposer's screen, its cost in tokens and the facts that it finds: `python -m tests.bench.proposer`.

`screen` needs no language model. `cost` and `quality` use the model at `--url`, or else SmolLM2-1.7B.
"""

import json
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from memcommon.client import Client
from memcommon.sentences import split_sentences
from memcommon.text import fold, fold_statement
from memproposer.chunks import Chunk
from memproposer.pace import Pace, Work
from memproposer.plan import make_plan
from memproposer.prompt import SEARCH, question_about
from memproposer.settings import Settings
from memproposer.state import State
from tests.support.proposer import PROPOSE, chatgpt_conversation
from tests.support.real_llama import real_llama
from tests.support.tiny_model import capable_model

SET = Path(__file__).with_name("proposer_set")
RECALL_SETS = Path(__file__).with_name("recall_sets")
CHATS = json.loads((SET / "labels.json").read_bytes())["chats"]
HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
CONVERSATIONS_PER_FACT = 5  # in the export that `cost` reads
TEMPLATE_TOKENS = 10
NOTHING_FOUND_TOKENS = 3


def texts_in(path):
    """Read a JSON list of texts, or the facts or questions of a recall set."""
    data = json.loads(path.read_bytes())
    if isinstance(data, dict):
        data = data.get("facts") or data["questions"]
    return [item if isinstance(item, str) else item.get("text") or item["question"] for item in data]


def write_export(path, conversations):
    """Each conversation is a list of the operator's turns, and its title is its number."""
    export = []
    for number, turns in enumerate(conversations):
        with_replies = [text for turn in turns for text in (turn, "Here is my answer.")]
        export.append(chatgpt_conversation(f"id-{number}", str(number), *with_replies))
    path.write_text(json.dumps(export))
    return path


def planted(fact, prompt, dice):
    """Put the fact before the prompt, after it or between two of its sentences, though never inside a code fence."""
    sentences = list(split_sentences(prompt))
    places = [at for at in range(len(sentences) + 1) if "".join(sentences[:at]).count("```") % 2 == 0]
    at = dice.choice([0, places[-1], dice.choice(places)])
    before, after = "".join(sentences[:at]), "".join(sentences[at:])
    needs_own_line = not fact.endswith(".") or before.endswith("```") or after.startswith("```")
    gap = "\n" if needs_own_line else " "
    if before and not before.endswith(("\n", gap)):
        before += dice.choice([gap, "\n"])
    return before + fact + gap + after


def chunks_of(prompts, scratch, **settings):
    export = write_export(scratch / "planned.json", [[prompt] for prompt in prompts])
    chosen = Settings((export,), "4b", "", "any", chunk_chars=2000, timeout=1, **settings)
    return make_plan(chosen, State(scratch / "unused.json")).chunks


def screen(prompts, fact_sets, scratch):
    started = time.process_time()
    read = sum(len(chunk.text.split()) for chunk in chunks_of(prompts, scratch))
    seconds = time.process_time() - started
    words = sum(len(prompt.split()) for prompt in prompts)
    print("\n| The screen | Measured |\n|---|---|")
    print(f"| Words read, of {words:,} in {len(prompts)} prompts | {read / words:.1%}, in {seconds:.1f} s |")
    dice = random.Random(1)
    for name, facts in fact_sets.items():
        chunks = chunks_of([planted(fact, dice.choice(prompts), dice) for fact in facts], scratch)
        sent = fold(" ".join(chunk.text for chunk in chunks))
        reached = sum(fold_statement(fact) in sent for fact in facts)
        print(f"| Planted facts that reach the model: {name} | {reached} of {len(facts)}, {reached / len(facts):.1%} |")


def propose(command, inputs, url, scratch):
    """Return the proposals, and the tokens that the model read and wrote."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    out = folder / "proposals.json"
    options = ["--url", url, "--out", out, "--state", folder / "state.json"]
    run = subprocess.run([*command, *inputs, *options], stdout=subprocess.PIPE, text=True)
    print(run.stdout, file=sys.stderr)
    tokens = re.search(r"read ([\d,]+) tokens and wrote ([\d,]+)", run.stdout).groups()
    proposals = json.loads(out.read_bytes()) if out.exists() else []
    return proposals, Work(*(int(number.replace(",", "")) for number in tokens))


def unscreened_work(prompts, url, scratch):
    """This is the least that reading everything can cost, at one question a conversation: the model finds nothing."""
    chunks = chunks_of(prompts, scratch, embedding_model="none")
    questions = [question_about(Chunk([passage])) for chunk in chunks for passage in chunk.passages]
    with Client(url, timeout=60) as client:
        read = client.count_tokens(SEARCH) + sum(client.count_tokens(one.text) + TEMPLATE_TOKENS for one in questions)
    return Work(read, NOTHING_FOUND_TOKENS * len(questions))


def cost(prompts, fact_sets, url, scratch):
    dice = random.Random(2)
    facts = dice.sample(
        [fact for facts in fact_sets.values() for fact in facts], len(prompts) // CONVERSATIONS_PER_FACT
    )
    prompts = [*map(planted, facts, prompts, [dice] * len(facts)), *prompts[len(facts) :]]
    export = write_export(scratch / "export.json", [[prompt] for prompt in prompts])
    proposals, work = propose([PROPOSE], [export], url, scratch)

    print(f"\n| {len(prompts)} prompts, {len(facts)} planted facts | Read | Written | At 3 and 1.5 tokens/s | Ratio |")
    print("|---|---|---|---|---|")
    for name, one in {"Reading everything, at the least": unscreened_work(prompts, url, scratch), "Ours": work}.items():
        seconds = Pace().seconds(one)
        print(f"| {name} | {one.read:,} | {one.written:,} | {seconds:,.0f} s | {seconds / Pace().seconds(work):.1f} |")
    from_facts = [one for one in proposals if any(fold_statement(fact) in fold(one["quote"]) for fact in facts)]
    others = [one for one in proposals if one not in from_facts]
    unwarned = sum(not one["warnings"] for one in others)
    print(f"\n{len(from_facts)} proposals quote a planted fact. Of {len(others)} others, {unwarned} have no warning.")


def matches(label, proposals):
    return [one for one in proposals if re.search(label, one["text"], re.IGNORECASE)]


def score(labelled, proposals_by_source):
    """Return the table's cells, and a line for each miss."""
    facts = found = warned = traps = proposed = unwarned = 0
    misses = []
    for source, labels in labelled.items():
        proposals = proposals_by_source.get(source, [])
        for pattern in labels["facts"]:
            hits = matches(pattern, proposals)
            facts += 1
            found += bool(hits)
            warned += bool(hits) and all(one["warnings"] for one in hits)
            if not hits:
                misses.append(f"Not found: {pattern}")
        for trap in labels["traps"]:
            hits = matches(trap["pattern"], proposals)
            bare = [one["text"] for one in hits if not one["warnings"]]
            traps += 1
            proposed += bool(hits)
            unwarned += bool(bare)
            misses += [f"No warning ({trap['kind']}): {text}" for text in bare]
    return f"{found} of {facts} | {warned} | {proposed} of {traps} | {unwarned}", misses


def quality(half, commands, url, scratch):
    conversations = json.loads((SET / f"{half}.json").read_bytes())["conversations"]
    inputs = [write_export(scratch / "labelled.json", [one["turns"] for one in conversations])]
    labelled = {str(number): one for number, one in enumerate(conversations)}
    if half == "tuning":
        inputs += [SET / name for name in CHATS]
        labelled |= CHATS

    rows, notes = [], []
    for name, command in commands.items():
        proposals, work = propose(command, inputs, url, scratch)
        by_source = {}
        for proposal in proposals:
            by_source.setdefault(proposal["source_id"].split()[0], []).append(proposal)
            print(f"  {proposal['text']} {proposal['warnings'] or ''}", file=sys.stderr)
        cells, misses = score(labelled, by_source)
        rows.append(f"| {name} | {cells} | {len(proposals)} | {Pace().seconds(work):,.0f} s |")
        notes += [f"- {name}: {miss}" for miss in misses]
    print(f"\n| {half} | Facts found | With a warning | Traps proposed | Without a warning | Proposals | Model time |")
    print("|---|---|---|---|---|---|---|", *rows, "", *notes, sep="\n")


@click.command(help=__doc__)
@click.option("--url", help="A running llama-server.")
@click.option("--only", type=click.Choice(["screen", "cost", "quality"]))
@click.option("--half", type=click.Choice(list(HALVES)), default="held-out", show_default=True)
@click.option("--prompts", type=Path, help="A JSON list of real prompts. The default's are model-written and short.")
@click.option("--facts", type=Path, multiple=True, help="A JSON list of facts to plant, or a recall set.")
@click.option("--baseline", help="A command to score beside ours, such as 'qwen-propose --embedding-model none'.")
def main(url, only, half, prompts, facts, baseline):
    prompt_files = [prompts] if prompts else sorted(RECALL_SETS.glob("impersonal-*.json"))
    prompts = [text for path in prompt_files for text in texts_in(path)][HALVES[half]]
    if facts:
        fact_sets = {path.stem: texts_in(path)[HALVES[half]] for path in facts}
    else:
        people = ("farmer", "nurse") if half == "tuning" else ("student", "trucker")
        fact_sets = {name: texts_in(RECALL_SETS / f"personal-{name}.json") for name in people}
    commands = {"Ours": [PROPOSE]}
    if baseline:
        commands["Baseline"] = shlex.split(baseline)

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if only in (None, "screen"):
            screen(prompts, fact_sets, scratch)
        if only != "screen" and not url:
            url = stack.enter_context(real_llama(model=capable_model())).url
        if only in (None, "cost"):
            cost(prompts, fact_sets, url, scratch)
        if only in (None, "quality"):
            quality(half, commands, url, scratch)


if __name__ == "__main__":
    main()

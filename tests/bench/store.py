"""Time and memory of every `memstore` command, and what kills leave: `python -m tests.bench.store [--kills 200]`."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from memstore.revisions import COARSE_STEP_SECONDS
from memstore.store import Store
from tests.support.kills import kill_during
from tests.support.usage import usage_of

MEMSTORE = str(Path(sys.executable).with_name("memstore"))
SIZES = (100, 100_000)
WORKS = ("add", "approve", "import", "remember")
# Each command, and the store that it starts from.
COMMANDS = [
    ("list", "approved"),
    ("list --last 20", "approved"),
    ("list number77 sister", "approved"),
    ("list --json", "approved"),
    ("show 50", "approved"),
    ("sources", "approved"),
    ("recall garden", "approved"),
    ("add Something new", "approved"),
    ("edit 50 Something else", "approved"),
    ("reject 50", "approved"),
    ("forget 50", "approved"),
    ("forget --source chat0.md", "approved"),
    ("propose entries.json", "empty"),
    ("review", "pending"),
    ("approve 50", "pending"),
    ("approve --all", "pending"),
    ("import entries.json", "empty"),
    ("export", "approved"),
    ("backup", "approved"),
    ("restore backup.db", "empty"),
]


def measure(command, folder, store="empty", runs=5):
    """The median run's seconds in all, seconds to its first output, and peak MB."""
    results = []
    while len(results) < runs and sum(result[0] for result in results) < 2:
        shutil.copyfile(folder / f"{store}.db", folder / "memstore.db")
        os.sync()
        variables = os.environ | {"MEMDIR": str(folder), "MEMSTORE_DB": "", "MEMSTORE_EMBEDDING_MODEL": "none"}
        results.append(usage_of(command, cwd=folder, env=variables, input="a\nq\n")[:3])
    return statistics.median_low(results)


def prepare(folder, size):
    dice = random.Random(size)
    people, things = ["sister", "neighbour", "manager", "dentist"], ["garden", "bicycle", "server", "piano", "kitchen"]
    items = []
    for number in range(size):
        said = f"{dice.choice(people)} helped with the {dice.choice(things)} at number{number}"
        evidence = {
            "quote": said,
            "sentence": f"Last week my {said}, by the way.",
            "source_id": f"chat{number % 50}.md",
        }
        items.append({"text": f"My {said}"} | evidence)
    (folder / "entries.json").write_text(json.dumps(items))
    for store, command in [
        ("empty", "list"),
        ("pending", "propose entries.json"),
        ("approved", "import entries.json"),
        ("approved", "backup backup.db"),
    ]:
        subprocess.run([MEMSTORE, "--db", f"{store}.db", *command.split()], cwd=folder, capture_output=True, check=True)


def time_commands(folders):
    print(f"| Command | {' | '.join(f'{size:,} entries' for size in SIZES)} |\n|---|{'---:|' * len(SIZES)}")
    rows = [("Baseline: Python importing click and sqlite3", [sys.executable, "-c", "import click, sqlite3"], "empty")]
    rows += [(f"`{command}`", [MEMSTORE, *command.split()], store) for command, store in COMMANDS]
    for name, command, store in rows:
        cells = []
        for folder in folders:
            seconds, first, megabytes = measure(command, folder, store)
            lead = f" (first lines {first * 1000:.0f} ms)" if name == "`list`" else ""
            cells.append(f"{seconds * 1000:,.0f} ms{lead}, {megabytes:.0f} MB")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def time_revision(path):
    def microseconds(call):
        start = time.perf_counter()
        for _ in range(500):
            call()
        return (time.perf_counter() - start) / 500 * 1e6

    store = Store(path)
    store.revision()
    time.sleep(COARSE_STEP_SECONDS)
    print("\n| A proxy's look for changes | Time |\n|---|---:|")
    print(f"| Baseline: opening the database to ask | {microseconds(lambda: Store(path).revision()):.0f} µs |")
    print(f"| While the file is unchanged | {microseconds(store.revision):.0f} µs |")


def kill_writers(folder, kills):
    """Raises at the first write that is lost or half done, or a failed integrity check."""
    print("\n| Killed during | Kills | Left a journal | Acknowledged writes, all found whole |\n|---|---:|---:|---:|")
    dice = random.Random(0)
    for work in WORKS:
        path = folder / f"{work}.db"
        outcomes = [kill_during(work, path, f"round{number}", dice) for number in range(kills // len(WORKS))]
        acknowledged, left_a_journal = map(sum, zip(*outcomes, strict=True))
        print(f"| {work} | {len(outcomes)} | {left_a_journal} | {acknowledged:,} |", flush=True)


@click.command(help=__doc__)
@click.option("--kills", type=click.IntRange(min=len(WORKS)), help="Kill this many writers instead of timing.")
def main(kills):
    with tempfile.TemporaryDirectory() as scratch:
        if kills:
            kill_writers(Path(scratch), kills)
            return
        folders = [Path(scratch, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            folder.mkdir()
            prepare(folder, size)
        time_commands(folders)
        time_revision(folders[-1] / "approved.db")


if __name__ == "__main__":
    main()

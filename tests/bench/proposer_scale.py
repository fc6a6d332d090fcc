"""The proposer on large exports, and what kills leave: `python -m tests.bench.proposer_scale [--kills 200]`."""

import json
import random
import re
import sys
import tempfile
import zipfile
from pathlib import Path

import click

from tests.bench.proposer import CHATS, SET
from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proposer import PROPOSE, chatgpt_conversation, kill_and_resume
from tests.support.usage import usage_of

PARSE_ONLY = "import json, sys; json.load(open(sys.argv[1]))"


def write_export(path, megabytes):
    chats = [re.split("(?m)" + "|".join(one["markers"]), (SET / name).read_text())[1:] for name, one in CHATS.items()]
    count = 0
    with path.open("w") as export:
        while export.tell() < megabytes * 10**6:
            conversation = chatgpt_conversation(f"id-{count}", f"Chat {count} 🐝", *chats[count % len(chats)])
            export.write(("," if count else "[") + json.dumps(conversation, ensure_ascii=False))
            count += 1
        export.write("]")
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(path, "conversations.json")
    return count


@click.command(help=__doc__)
@click.option("--kills", default=20, show_default=True)
def main(kills):
    with tempfile.TemporaryDirectory() as name, fake_llama() as llama:
        folder, export = Path(name), Path(name, "conversations.json")
        llama.routes[CHAT] = lambda call: (llama.requests.clear(), call.reply("[]"))
        print("| Export | Work | Processor time | Peak memory |\n|---|---|---|---|")
        for megabytes in (10, 100):
            size = f"{megabytes} MB, {write_export(export, megabytes):,} conversations"
            options = ("--url", llama.url, "--out", folder, "--state", folder / f"state-{megabytes}.json")
            for work, command in {
                "Baseline: `json.load` alone": (sys.executable, "-c", PARSE_ONLY, export),
                "A whole run, with a model that answers at once": (PROPOSE, export, *options),
                "Again from its ZIP, with nothing new": (PROPOSE, export.with_suffix(".zip"), *options),
            }.items():
                used = usage_of(command)
                print(
                    f"| {size} | {work} | {used.processor_seconds:.1f} s | {used.peak_megabytes:.0f} MB |", flush=True
                )

        dice = random.Random(8)
        rounds = [kill_and_resume(llama, folder / f"kill-{number}", dice) for number in range(kills)]
        print("\n| Runs | Killed before their end | Lost a proposal | Most chunks repeated | Wrote proposals twice |")
        print("|---|---|---|---|---|")
        killed, twice = sum(one.in_time for one in rounds), sum(one.proposals_repeated > 0 for one in rounds)
        most = max((one.chunks_repeated for one in rounds), default=0)
        print(f"| {kills} | {killed} | none (a loss stops this benchmark) | {most} | {twice} |")


if __name__ == "__main__":
    main()

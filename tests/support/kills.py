"""Kills a writer of the store at a random moment, and checks what it leaves against what it had acknowledged."""

import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from memstore.store import Filter, Store
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy

BATCH = 150
LONGEST_LIFE = 0.15

# The real commands, over and over in one process: most of a new process's life is spent before it writes anything.
_WRITER = f"""
import io, itertools, sys
import chardet
from memstore.cli import main
from memstore.commands import change, transfer

db, work, tag = sys.argv[1:]

def run(*arguments, given=""):
    sys.stdin = io.TextIOWrapper(io.BytesIO(given.encode()))
    main(["--db", db, *arguments], standalone_mode=False)

print("ready", flush=True)
for step in itertools.count():
    source = f"{{tag}}-{{step}}"
    items = ",".join('{{"text": "%s fact %d", "source_id": "%s"}}' % (source, n, source) for n in range({BATCH}))
    if work == "add":
        run("add", source)
    elif work == "import":
        run("import", "-", given=f"[{{items}}]")
    else:
        run("import", "-", given=f"[{{items}}]".replace('"text"', '"status": "pending", "text"'))
        run("approve", "--all")
"""


class Outcome(NamedTuple):
    acknowledged: int  # writes, each of which was found whole
    left_a_journal: bool


def kill_during(work, path, tag, dice):
    """`work` is add, approve, import or remember. `tag` sets this round's texts apart."""
    life = dice.uniform(0, LONGEST_LIFE)
    output = _kill_proxy(path, tag, life) if work == "remember" else _kill_command(work, path, tag, life)
    left_a_journal = Path(f"{path}-journal").exists()

    stored = Store(path).find(Filter(words=f"{tag}-"))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    named = re.findall(rf"^(?:Added|Approved|\*\*Saved\*\* as entry) (\d+)\W+({tag}-[\w ]+)`?\n", output, re.MULTILINE)
    approved = {(str(entry.id), entry.text) for entry in stored if entry.status == "approved"}
    assert set(named) <= approved, "an acknowledged write was lost"
    if work in ("add", "remember"):
        return Outcome(len(named), left_a_journal)

    batches = {}
    for entry in stored:
        batches.setdefault(entry.source_id, []).append(entry.status)
    assert all(statuses == statuses[:1] * BATCH for statuses in batches.values()), "a write was half done"
    loads = output.count(f"{BATCH} entries added")
    assert loads <= len(batches), "an acknowledged import was lost"
    return Outcome(loads + len(named) // BATCH, left_a_journal)


def _kill_command(work, path, tag, life):
    command = [sys.executable, "-c", _WRITER, path, work, tag]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as writer:
        writer.stdout.readline()
        threading.Timer(life, writer.kill).start()
        output = writer.stdout.read()
    assert writer.returncode == -9, output
    return output


def _kill_proxy(path, tag, life):
    answers = []
    with fake_llama() as llama, running_proxy(llama.port, "--db", path, "--embedding-model", "none") as proxy:
        answers.append(proxy.ask(f"remember: {tag}-0").text)
        threading.Timer(life, proxy.process.kill).start()
        with suppress(httpx.TransportError):
            while True:
                answers.append(proxy.ask(f"remember: {tag}-{len(answers)}").text)
        assert proxy.process.wait() == -9
    assert all(answer.startswith("**Saved**") for answer in answers), answers
    return "\n".join(answers) + "\n"

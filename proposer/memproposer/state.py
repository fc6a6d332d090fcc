"""What has been read, so that nothing is lost or paid for twice.

The state file holds hashes and no text. Each finished chunk first goes, with its proposals, into a journal beside it.
Only when the proposals file is on disk do the journal's hashes move to the state file, and the journal is emptied.
"""

import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from memproposer.checks import Proposal
from memproposer.chunks import Chunk, digest
from memproposer.disk import drafted, explained, private, sync_folder
from memproposer.errors import ProposerError
from memproposer.pace import Pace

VERSION = 1


class _Finished(NamedTuple):
    key: str
    digests: list[str]
    proposals: list[Proposal]


def state_key(model: str, identity: str) -> str:
    return digest(f"{model}|{identity}")


class State:
    """The state as it is on disk, for reading. `locked_state` gives one that can change."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._done: defaultdict[str, set[str]] = defaultdict(set)
        self._journalled: defaultdict[str, set[str]] = defaultdict(set)
        self._finished: list[_Finished] = []
        self.paces: dict[str, Pace] = {}  # by the hash of the model's name
        if data := _read(path):
            with _understood(path):
                stored = _versioned(data)
                self._done.update({key: set(digests.split()) for key, digests in stored["done"].items()})
                self.paces = {model: Pace(*map(float, pace)) for model, pace in stored["paces"].items()}
        # A last line without its end is from a run that was killed as it wrote.
        *lines, _ = _read(_journal_path(path)).split(b"\n")
        self._journal_bytes = sum(len(line) + 1 for line in lines)
        with _understood(_journal_path(path)):
            for record in map(_versioned, lines):
                self._finished.append(_Finished(record["key"], record["digests"], record["proposals"]))
                self._journalled[record["key"]].update(record["digests"])

    def done(self, key: str, *, force: bool) -> set[str]:
        """Even `force` does not repeat a chunk whose proposals are about to be written."""
        return self._journalled.get(key, set()) | (set() if force else self._done.get(key, set()))

    @property
    def proposals(self) -> list[Proposal]:
        """Those that are in no proposals file yet."""
        return [proposal for finished in self._finished for proposal in finished.proposals]


class LockedState(State):
    def __init__(self, path: Path, journal: BinaryIO) -> None:
        super().__init__(path)
        self._journal = journal
        journal.truncate(self._journal_bytes)

    def keep(self, chunk: Chunk, proposals: list[Proposal]) -> None:
        finished = _Finished(chunk.key, list(chunk.digests), proposals)
        self._finished.append(finished)
        line = json.dumps({"version": VERSION} | finished._asdict()).encode() + b"\n"
        with explained(f"write {_journal_path(self.path)}"):
            while line:
                line = line[self._journal.write(line) :]
            os.fsync(self._journal.fileno())

    def forget(self, keys: Iterable[str]) -> None:
        """Saved at once, so that a forced run which is stopped can be finished by a plain one."""
        for key in keys:
            self._done.pop(key, None)
        self._save()

    def settle(self) -> None:
        """Call only once `proposals` are safely in their file."""
        if self._finished:
            for finished in self._finished:
                self._done[finished.key].update(finished.digests)
            self._save()
        with explained(f"empty {_journal_path(self.path)}"):
            self._journal.truncate(0)
            os.fsync(self._journal.fileno())
        self._finished.clear()

    def _save(self) -> None:
        done = {key: " ".join(sorted(digests)) for key, digests in self._done.items()}
        text = json.dumps({"version": VERSION, "paces": self.paces, "done": done}, indent=1) + "\n"
        draft = self.path.with_name(self.path.name + ".part")
        with explained(f"write {self.path}"), drafted(draft, text):
            draft.replace(self.path)


@contextmanager
def locked_state(path: Path) -> Iterator[LockedState]:
    with explained(f"write beside {path}"):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        journal = open(_journal_path(path), "ab", buffering=0, opener=private)  # noqa: SIM115
    with journal:
        with explained(f"lock {journal.name}"):
            try:
                fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ProposerError(f"another qwen-propose is using {path}: wait for it to end") from None
            sync_folder(path.parent)
            state = LockedState(path, journal)
        yield state


def _journal_path(path: Path) -> Path:
    return path.with_name(path.name + ".journal")


def _read(path: Path) -> bytes:
    with explained(f"read {path}"):
        return path.read_bytes() if path.exists() else b""


def _versioned(data: bytes) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(data)
    if stored["version"] > VERSION:
        raise ProposerError("the state was written by a newer qwen-propose: update this one, or give another --state")
    return stored


@contextmanager
def _understood(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        advice = "Move it away to have every transcript read again, or give another --state."
        raise ProposerError(f"{path} is damaged, or was not written by this qwen-propose. {advice}") from None

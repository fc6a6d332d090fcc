"""What has been read, so that nothing is lost or paid for twice.

The state file holds hashes and no text. It is large, so each finished chunk's hashes are added to a journal beside
it, and move to the state file when the run ends.
"""

import fcntl
import glob
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from memcommon.files import DRAFT_SUFFIX, private, sync, write_file
from memproposer.errors import ProposerError, explained
from memproposer.pace import Pace
from memproposer.passages import Mark
from memproposer.proposal import Proposal
from memproposer.sentences import digest

VERSION = 1


def state_key(model: str, identity: str) -> str:
    return digest(f"{model}|{identity}")


class State:
    """This is the state as it is on disk, for reading. `locked_state` gives one that can change."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.paces: dict[str, Pace] = {}  # by the hash of the model's name
        # Format 1 lets a journal hold proposals that are in no file yet.
        self.unwritten: list[Proposal] = []
        # Each conversation's hashes are kept as one string, which takes a fifth of the memory of a set.
        self._done: defaultdict[str, str] = defaultdict(str)
        self._screened_out: dict[str, str] = {}
        self._screen_name = ""
        self._journal_bytes = 0
        self._read_file()
        self._read_journal()

    def done(self, key: str) -> set[str]:
        return set(self._done.get(key, "").split())

    def screened_out(self, key: str, screen_name: str) -> set[str]:
        """Return the sentences that this very screen has failed before, which it need not judge again."""
        if screen_name != self._screen_name:
            return set()
        return set(self._screened_out.get(key, "").split())

    def _read_file(self) -> None:
        data = _read(self.path)
        if not data:
            return
        with _understood(self.path):
            stored = _versioned(data)
            self._done.update(_hashes(stored["done"]))
            self._screened_out = _hashes(stored.get("screened_out", {}))
            self._screen_name = stored.get("screen", "")
            self.paces = {model: Pace(*map(float, pace)) for model, pace in stored["paces"].items()}

    def _read_journal(self) -> None:
        journal = _journal_path(self.path)
        # A last line without its end is from a run that was killed as it wrote.
        *lines, _ = _read(journal).split(b"\n")
        self._journal_bytes = sum(len(line) + 1 for line in lines)
        with _understood(journal):
            for record in map(_versioned, lines):
                self._done[record["key"]] += " " + " ".join(record["digests"])
                self.unwritten += record["proposals"]


class LockedState(State):
    def __init__(self, path: Path, journal: BinaryIO) -> None:
        super().__init__(path)
        self._journal = journal
        self._is_saved = not self._journal_bytes
        journal.truncate(self._journal_bytes)

    def mark_done(self, marks: Iterable[Mark]) -> None:
        """Call this only once the proposals from these sentences are safely in their file."""
        data = b""
        for key, digests in _by_key(marks).items():
            self._done[key] += " " + " ".join(digests)
            self._is_saved = False
            record = {"version": VERSION, "key": key, "digests": digests, "proposals": []}
            data += json.dumps(record).encode() + b"\n"
        with explained(f"write {_journal_path(self.path)}"):
            while data:
                data = data[self._journal.write(data) :]
            os.fsync(self._journal.fileno())

    def mark_not_done(self, marks: Iterable[Mark]) -> None:
        for key, digests in _by_key(marks).items():
            self._done[key] = " ".join(self.done(key).difference(digests))
            self._is_saved = False

    def note_screened_out(self, screen_name: str, screened_out: dict[str, list[str]]) -> None:
        for key, digests in screened_out.items():
            if screen_name != self._screen_name:
                self._screen_name = screen_name
                self._screened_out = {}
            known = self.screened_out(key, screen_name)
            if not known.issuperset(digests):
                self._screened_out[key] = " ".join(sorted(known.union(digests)))
                self._is_saved = False

    def save(self) -> None:
        """Move the journal into the state file. Call this only once `unwritten` is safely in a proposals file."""
        if self._is_saved:
            return
        stored = {
            "version": VERSION,
            "paces": self.paces,
            "done": {key: " ".join(sorted(self.done(key))) for key in self._done},
            "screen": self._screen_name,
            "screened_out": self._screened_out,
        }
        with explained(f"write {self.path}"):
            write_file(self.path, json.dumps(stored, indent=1).encode() + b"\n")
        with explained(f"empty {_journal_path(self.path)}"):
            self._journal.truncate(0)
            os.fsync(self._journal.fileno())
        self._is_saved = True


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
            for draft in path.parent.glob(f".{glob.escape(path.name)}.*{DRAFT_SUFFIX}"):
                draft.unlink()  # a kill left it
            sync(path.parent)
            state = LockedState(path, journal)
        yield state


def _by_key(marks: Iterable[Mark]) -> dict[str, list[str]]:
    digests = defaultdict(list)
    for mark in marks:
        digests[mark.key].append(mark.digest)
    return digests


def _hashes(stored: Any) -> dict[str, str]:
    return {key: digests.strip() for key, digests in stored.items()}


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

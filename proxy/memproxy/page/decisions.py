"""Decisions on entries, and the way back from each. Only ids and marks are kept, so undo can revive no text."""

import sqlite3
import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from memproxy.refusal import Refusal
from memstore import rows
from memstore.entries import Entry, Status
from memstore.errors import BadInput
from memstore.store import Revision, Store

MAX_UNDO = 100


class Mark(NamedTuple):
    status: Status
    importance: int


class Decision(NamedTuple):
    number: int
    status: Status
    ids: list[int]
    replaced: list[int]
    before: dict[int, Mark]
    after: dict[int, Mark]
    revision: Revision


class Decisions:
    """Any thread may call. A decision, like its undoing, is one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._taken: deque[Decision] = deque(maxlen=MAX_UNDO)
        self._numbers = count(1)
        self._lock = threading.Lock()

    @property
    def latest(self) -> Decision | None:
        return next(reversed(self._taken.copy()), None)

    def take(
        self, status: Status, ids: Sequence[int], importance: int | None = None, replacing: Sequence[int] = ()
    ) -> Decision:
        """What is replaced is rejected, not forgotten: one slip of a finger must not erase an entry for good."""
        if same := set(ids) & set(replacing):
            raise BadInput(f"entry {min(same)} cannot replace itself")
        with self._lock:
            revision = self._store.revision()
            with self._store.database.writing() as db:
                chosen, old = _marks(rows.require(db, ids)), _marks(rows.require(db, replacing))
                # An updated allergy must go on standing.
                inherited = max((mark.importance for mark in old.values()), default=0)
                after = {at: Mark(status, importance or max(mark.importance, inherited)) for at, mark in chosen.items()}
                after |= {at: mark._replace(status="rejected") for at, mark in old.items()}
                _write(db, after)
            decision = Decision(next(self._numbers), status, [*chosen], [*old], chosen | old, after, revision)
            self._taken.append(decision)
            return decision

    def undo(self, number: int | None = None) -> list[int]:
        """The ids put back. An entry that has since been forgotten, or decided anew, is left as it is."""
        with self._lock:
            if (decision := self.latest) is None:
                raise Refusal(409, "there is nothing to undo")
            if number not in (None, decision.number):
                raise Refusal(409, "that is no longer the last decision: another was taken elsewhere")
            if self._store.changed_since(decision.revision) is None:
                self._taken.clear()
                raise Refusal(409, "the store has been restored since, so there is nothing to undo")
            with self._store.database.writing() as db:
                now = _marks(rows.among(db, decision.after))
                back = {at: mark for at, mark in decision.before.items() if now.get(at) == decision.after[at]}
                _write(db, back)
            self._taken.pop()
            return [*back]


def _marks(entries: list[Entry]) -> dict[int, Mark]:
    return {entry.id: Mark(entry.status, entry.importance) for entry in entries}


def _write(db: sqlite3.Connection, marks: dict[int, Mark]) -> None:
    groups = defaultdict(list)
    for entry_id, mark in marks.items():
        groups[mark].append(entry_id)
    for mark, ids in groups.items():
        rows.update(db, ids, **mark._asdict())

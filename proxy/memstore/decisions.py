"""Approving, rejecting and replacing, and the way back from each, inside a transaction that the caller holds."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memstore import rows
from memstore.entries import Entry, Status
from memstore.errors import BadInput
from memstore.revisions import Revision


class Mark(NamedTuple):
    """The fields of an entry that a decision sets."""

    status: Status
    importance: int
    importance_set: bool


class Step(NamedTuple):
    before: Mark
    after: Mark


class Decision(NamedTuple):
    """A decision holds no text, so keeping it for an undo keeps nothing that has since been forgotten."""

    status: Status
    ids: list[int]
    replaced: list[int]
    steps: dict[int, Step]
    revision: Revision  # tells the store in which it was taken from another with the same ids


def take(
    db: sqlite3.Connection, status: Status, ids: Sequence[int], importance: int | None, replacing: Sequence[int]
) -> dict[int, Step]:
    """What is replaced is rejected, not forgotten: one slip of a finger must not erase an entry for good."""
    in_both = set(ids) & set(replacing)
    if in_both:
        raise BadInput(f"entry {min(in_both)} cannot replace itself")
    chosen = _marks(rows.require(db, ids))
    replaced = _marks(rows.require(db, replacing))

    after = {entry_id: mark._replace(status="rejected") for entry_id, mark in replaced.items()}
    # An entry inherits the importance of what it replaces, so that an updated allergy goes on standing.
    inherited = [mark._replace(status=status) for mark in set(replaced.values())]
    for entry_id, mark in chosen.items():
        if importance is None:
            after[entry_id] = max([mark._replace(status=status), *inherited])
        else:
            after[entry_id] = Mark(status, importance, importance_set=True)
    _write(db, after)
    return {entry_id: Step(mark, after[entry_id]) for entry_id, mark in (chosen | replaced).items()}


def take_back(db: sqlite3.Connection, steps: dict[int, Step]) -> list[int]:
    """Undo the steps, and return the ids concerned. One that has since been forgotten or decided anew is left."""
    current = _marks(rows.among(db, steps))
    restored = {entry_id: step.before for entry_id, step in steps.items() if current.get(entry_id) == step.after}
    _write(db, restored)
    return list(restored)


def _marks(entries: list[Entry]) -> dict[int, Mark]:
    return {entry.id: Mark(entry.status, entry.importance, entry.importance_set) for entry in entries}


def _write(db: sqlite3.Connection, marks: dict[int, Mark]) -> None:
    groups = defaultdict(list)
    for entry_id, mark in marks.items():
        groups[mark].append(entry_id)
    for mark, ids in groups.items():
        rows.update(db, ids, **mark._asdict())

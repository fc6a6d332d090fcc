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
    status: Status
    importance: int


class Step(NamedTuple):
    before: Mark
    after: Mark


class Decision(NamedTuple):
    """It holds no text, so keeping it for an undo keeps nothing that has since been forgotten."""

    status: Status
    ids: list[int]
    replaced: list[int]
    steps: dict[int, Step]
    revision: Revision  # tells the store that it was taken in from another with the same ids


def take(
    db: sqlite3.Connection, status: Status, ids: Sequence[int], importance: int | None, replacing: Sequence[int]
) -> dict[int, Step]:
    """What is replaced is rejected, not forgotten: one slip of a finger must not erase an entry for good."""
    if same := set(ids) & set(replacing):
        raise BadInput(f"entry {min(same)} cannot replace itself")
    chosen, replaced = _marks(rows.require(db, ids)), _marks(rows.require(db, replacing))
    # An updated allergy must go on standing.
    inherited = max((mark.importance for mark in replaced.values()), default=0)
    after = {at: Mark(status, importance or max(mark.importance, inherited)) for at, mark in chosen.items()}
    after |= {at: mark._replace(status="rejected") for at, mark in replaced.items()}
    _write(db, after)
    return {at: Step(mark, after[at]) for at, mark in (chosen | replaced).items()}


def take_back(db: sqlite3.Connection, steps: dict[int, Step]) -> list[int]:
    """The ids put back. An entry that has since been forgotten, or decided anew, is left as it is."""
    now = _marks(rows.among(db, steps))
    back = {at: step.before for at, step in steps.items() if now.get(at) == step.after}
    _write(db, back)
    return [*back]


def _marks(entries: list[Entry]) -> dict[int, Mark]:
    return {entry.id: Mark(entry.status, entry.importance) for entry in entries}


def _write(db: sqlite3.Connection, marks: dict[int, Mark]) -> None:
    groups = defaultdict(list)
    for entry_id, mark in marks.items():
        groups[mark].append(entry_id)
    for mark, ids in groups.items():
        rows.update(db, ids, **mark._asdict())

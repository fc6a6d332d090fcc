"""The store's queries and writes, each one transaction. What the operator does goes through `operations`."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memstore import decisions, rows
from memstore.database import Database
from memstore.decisions import Decision
from memstore.entries import Draft, Entry, Status, checked, checked_changes, fingerprint, now, today
from memstore.errors import BadInput
from memstore.revisions import Revision, Revisions, descends_from
from memstore.rows import Filter

__all__ = ["Decision", "Filter", "Loaded", "Queue", "Revision", "Saved", "Source", "Store"]

_BATCH = 5_000


class Saved(NamedTuple):
    entry: Entry
    is_new: bool  # False when the same text was live already


class Loaded(NamedTuple):
    added: int
    known: int


class Source(NamedTuple):
    source_id: str
    entries: int


class Queue(NamedTuple):
    total: int
    position: int  # of the current entry, from 0
    previous: Entry | None
    current: Entry
    following: list[Entry]


class Store:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self._revisions = Revisions(self.database)

    def get(self, entry_id: int) -> Entry:
        with self.database.reading() as db:
            return rows.require(db, [entry_id])[0]

    def get_many(self, ids: Iterable[int]) -> list[Entry]:
        """Return those of the entries that still exist, in id order."""
        with self.database.reading() as db:
            return rows.among(db, ids)

    def find(
        self, where: Filter | None = None, *, newest_first: bool = False, limit: int = -1, offset: int = 0
    ) -> list[Entry]:
        condition, values = rows.condition(where or Filter())
        order = "id DESC" if newest_first else "id"
        with self.database.reading() as db:
            return rows.select(db, f"{condition} ORDER BY {order} LIMIT ? OFFSET ?", *values, limit, offset)

    def outline(self, where: Filter) -> Iterator[list[rows.Outline]]:
        """List the entries quickly, in batches. No lock is held between those, so a slow reader stops no writer."""
        condition, values = rows.condition(where)
        after = 0
        while True:
            with self.database.reading() as db:
                batch = rows.outline(db, f"{condition} AND id > ? ORDER BY id LIMIT ?", *values, after, _BATCH)
            if not batch:
                return
            yield batch
            after = batch[-1][0]

    def ids(self, where: Filter) -> list[int]:
        condition, values = rows.condition(where)
        with self.database.reading() as db:
            return [row[0] for row in db.execute(f"SELECT id FROM entries WHERE {condition} ORDER BY id", values)]

    def count(self, where: Filter | None = None) -> int:
        condition, values = rows.condition(where or Filter())
        with self.database.reading() as db:
            return int(db.execute(f"SELECT count(*) FROM entries WHERE {condition}", values).fetchone()[0])

    def queue(self, where: Filter, at: int, following: int) -> Queue | None:
        """Return the first entry from id `at` on, with its neighbours. Past the last, it comes round to the first."""
        condition, values = rows.condition(where)
        with self.database.reading() as db:
            counts = f"SELECT count(*), count(*) FILTER (WHERE id < ?) FROM entries WHERE {condition}"
            total, earlier = db.execute(counts, [at, *values]).fetchone()
            if not total:
                return None
            position = earlier % total
            window = f"{condition} ORDER BY id LIMIT ? OFFSET ?"
            previous = None
            if position:
                (previous,) = rows.select(db, window, *values, 1, position - 1)
            current, *rest = rows.select(db, window, *values, 1 + following, position)
        return Queue(total, position, previous, current, rest)

    def expired_ids(self) -> list[int]:
        with self.database.reading() as db:
            return [row[0] for row in db.execute("SELECT id FROM entries WHERE expires_on < ?", [today()])]

    def sources(self, status: Status | None = None) -> list[Source]:
        query = "SELECT source_id, count(*) FROM entries WHERE ?1 IS NULL OR status = ?1 GROUP BY source_id"
        with self.database.reading() as db:
            return [Source(*row) for row in db.execute(query, [status])]

    def has_unfinished_forget(self) -> bool:
        with self.database.reading() as db:
            return db.execute("SELECT 1 FROM unfinished_forgets").fetchone() is not None

    def revision(self) -> Revision:
        """This is cheap enough for every chat: while the file is unchanged, it costs one `stat`."""
        return self._revisions.current()

    def changed_since(self, revision: Revision) -> list[int] | None:
        """List the ids added, changed or forgotten since then. None means any, because the file has been replaced."""
        return self._revisions.changed_since(revision)

    def add(self, draft: Draft, *, replacing: Sequence[int] = ()) -> Saved:
        """Store what the operator stated. A text that was only proposed, or had expired, goes live under its old id."""
        given_importance = draft.importance
        draft = checked(draft._replace(said_on=draft.said_on or today()))
        with self.database.writing() as db:
            known = rows.with_text(db, draft.text)
            if known is None:
                rows.insert_unknown(db, [rows.to_row(draft)])
            elif not known.live:
                # The operator's word replaces the proposer's whole: its label, its evidence and its source.
                columns = draft._asdict() | {"created_at": now(), "warnings": "[]"}
                rows.update(db, [known.id], **columns)
            (entry,) = rows.select(db, "fingerprint = ?", fingerprint(draft.text))
            if replacing:
                decisions.take(db, "approved", [entry.id], given_importance, replacing)
                (entry,) = rows.among(db, [entry.id])
        return Saved(entry, is_new=known is None or not known.live)

    def load(self, drafts: Sequence[Draft]) -> Loaded:
        """Store all of the drafts or none. A text that is known, whatever its status, is left as it is."""
        new_rows = [rows.to_row(checked(draft)) for draft in drafts]
        with self.database.writing() as db:
            added = rows.insert_unknown(db, new_rows)
        return Loaded(added, known=len(drafts) - added)

    def propose(self, drafts: Sequence[Draft]) -> Loaded:
        """Whatever a file claims, a proposal waits for approval and was not stated by the operator."""
        return self.load(
            [draft._replace(status="pending", origin="inferred", importance_set=False) for draft in drafts]
        )

    def update(self, ids: Sequence[int], **changes: Any) -> list[Entry]:
        """Set any of text, kind, importance, status, expires_on and said_on."""
        changes = checked_changes(changes)
        with self.database.writing() as db:
            rows.require(db, ids)
            _edit(db, ids, changes)
            return rows.among(db, ids)

    def decide(self, status: Status, ids: Sequence[int], *, replacing: Sequence[int] = (), **changes: Any) -> Decision:
        """Approve or reject, with any changes that `update` takes, and reject the entries that these replace."""
        changes = checked_changes(changes)
        revision = self.revision()
        with self.database.writing() as db:
            steps = decisions.take(db, status, ids, changes.pop("importance", None), replacing)
            _edit(db, ids, changes)
        return Decision(status, sorted({*ids}), sorted({*replacing}), steps, revision)

    def undo(self, decision: Decision) -> list[int]:
        """Put back status and importance, and give the ids of the entries that this concerned. An edit stays."""
        with self.database.writing() as db:
            if not descends_from(db, decision.revision):
                return []
            return decisions.take_back(db, decision.steps)

    def forget(self, ids: Sequence[int]) -> list[Entry]:
        """Delete the entries. The forget is unfinished until `Copies.finish` has run, as `Operations` sees to."""
        with self.database.writing() as db:
            entries = rows.require(db, ids)
            rows.delete(db, ids)
        return entries


def _edit(db: sqlite3.Connection, ids: Sequence[int], changes: dict[str, Any]) -> None:
    if "text" in changes:
        if len(ids) != 1:
            raise BadInput("a text can be given to one entry only")
        twin = rows.with_text(db, changes["text"])
        if twin and twin.id != ids[0]:
            raise BadInput(f"entry {twin.id} ({twin.status}) has that text already")
        changes = changes | {"fingerprint": fingerprint(changes["text"])}
    if "importance" in changes:
        changes = {"importance_set": True} | changes
    if changes:
        rows.update(db, ids, **changes)

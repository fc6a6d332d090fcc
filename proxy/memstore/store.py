"""Everything that can be asked of the store or done to it. Each call is one transaction."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from memstore.database import Database
from memstore.entries import (
    IMPORTANCES,
    KINDS,
    STATUSES,
    Draft,
    Entry,
    Kind,
    Status,
    check_choice,
    checked,
    clean_date,
    clean_text,
    fingerprint,
    timestamp,
    today,
)
from memstore.erasure import erase, scrub_file
from memstore.errors import BadInput, NoSuchEntry

_SELECT = f"SELECT {', '.join(Entry._fields)} FROM entries"
_INSERT = f"INSERT INTO entries ({', '.join(Draft._fields)}, fingerprint) VALUES ({'?, ' * len(Draft._fields)}?)"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_LIVE = "status = 'approved' AND (expires_on IS NULL OR expires_on >= ?)"
_WARNINGS = Entry._fields.index("warnings")


class Saved(NamedTuple):
    entry: Entry
    is_new: bool  # False when the same text was live already


class Loaded(NamedTuple):
    added: int
    known: int


class Revision(NamedTuple):
    """Equal revisions mean equal memory."""

    seq: int
    stamp: int
    # Differs once any text that was live has been forgotten, edited, unapproved or has expired.
    epoch: tuple[int, int]


class Filter(NamedTuple):
    status: Status | None = None
    kind: Kind | None = None
    importance: int | None = None
    source_id: str | None = None
    words: str = ""  # each must be in the text, in any letter case


class Source(NamedTuple):
    source_id: str
    entries: int


class Store:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)

    def get(self, entry_id: int) -> Entry:
        with self.database.reading() as db:
            return _require(db, [entry_id])[0]

    def get_many(self, ids: Iterable[int]) -> list[Entry]:
        """Those of the entries that still exist, in id order."""
        with self.database.reading() as db:
            return _among(db, ids)

    def find(
        self, where: Filter | None = None, *, newest_first: bool = False, limit: int = -1, offset: int = 0
    ) -> list[Entry]:
        condition, values = _condition(where or Filter())
        order = "id DESC" if newest_first else "id"
        with self.database.reading() as db:
            return _select(db, f"{condition} ORDER BY {order} LIMIT ? OFFSET ?", *values, limit, offset)

    def count(self, where: Filter | None = None) -> int:
        condition, values = _condition(where or Filter())
        with self.database.reading() as db:
            return int(db.execute(f"SELECT count(*) FROM entries WHERE {condition}", values).fetchone()[0])

    def sources(self, status: Status | None = None) -> list[Source]:
        query = "SELECT source_id, count(*) FROM entries WHERE ?1 IS NULL OR status = ?1 GROUP BY source_id"
        with self.database.reading() as db:
            return [Source(*row) for row in db.execute(query, [status])]

    def standing(self, limit: int) -> list[Entry]:
        """All corrections, all of importance 3, then others by importance and recency until there are `limit`."""
        with self.database.reading() as db:
            always = _select(db, f"{_LIVE} AND kind = 'correction'", today())
            always += _select(db, f"{_LIVE} AND kind = 'fact' AND importance = 3", today())
            rank = "ORDER BY importance DESC, created_at DESC, id DESC LIMIT ?"
            room = max(limit - len(always), 0)
            return sorted(always + _select(db, f"{_LIVE} AND kind = 'fact' AND importance < 3 {rank}", today(), room))

    def revision(self) -> Revision:
        with self.database.reading() as db:
            seq, stamp = db.execute("SELECT seq, stamp FROM changes ORDER BY seq DESC LIMIT 1").fetchone() or (0, 0)
            epoch = db.execute(
                "SELECT coalesce((SELECT stamp FROM changes WHERE retracts ORDER BY seq DESC LIMIT 1), 0),"
                " (SELECT count(*) FROM entries WHERE expires_on < ?)",
                [today()],
            ).fetchone()
            return Revision(seq, stamp, epoch)

    def changed_since(self, revision: Revision) -> list[int] | None:
        """The ids added, changed or forgotten since then; None if the file has been replaced, so that any may be."""
        with self.database.reading() as db:
            known = db.execute("SELECT 1 FROM changes WHERE seq = ? AND stamp = ?", revision[:2]).fetchone()
            if revision.seq and not known:
                return None
            return [row[0] for row in db.execute("SELECT DISTINCT entry_id FROM changes WHERE seq > ?", revision[:1])]

    def add(self, draft: Draft, *, replacing: Sequence[int] = ()) -> Saved:
        """Store what the operator stated. A text that was only proposed, or had expired, goes live under its old id."""
        draft = checked(draft)
        with self.database.writing() as db:
            known = _with_text(db, draft.text)
            if known is None:
                _insert(db, draft)
            elif not known.live:
                # The operator's word replaces the proposer's whole: its label, its evidence and its source.
                stated = draft._replace(created_at=_now())._asdict() | {"warnings": "[]"}
                _update(db, [known.id], stated)
            (entry,) = _select(db, "fingerprint = ?", fingerprint(draft.text))
            _erase_replaced(db, replacing, [entry.id])
        if replacing:
            scrub_file(self.database)
        return Saved(entry, is_new=known is None or not known.live)

    def load(self, drafts: Sequence[Draft]) -> Loaded:
        """Store all of the drafts or none. A text that is known, whatever its status, is left as it is."""
        drafts = [checked(draft) for draft in drafts]
        added = 0
        with self.database.writing() as db:
            for draft in drafts:
                # Asking first, rather than INSERT OR IGNORE, keeps a known text from using up an id.
                if not db.execute("SELECT 1 FROM entries WHERE fingerprint = ?", [fingerprint(draft.text)]).fetchone():
                    _insert(db, draft)
                    added += 1
        return Loaded(added, known=len(drafts) - added)

    def propose(self, drafts: Sequence[Draft]) -> Loaded:
        """Whatever a file claims, a proposal waits for approval and was not stated by the operator."""
        return self.load([draft._replace(status="pending", origin="inferred") for draft in drafts])

    def update(self, ids: Sequence[int], *, replacing: Sequence[int] = (), **changes: Any) -> list[Entry]:
        """Set any of text, kind, importance, status and expires_on, and forget the entries that these replace."""
        changes = _checked_changes(changes)
        with self.database.writing() as db:
            _require(db, ids)
            _erase_replaced(db, replacing, ids)
            if "text" in changes:
                if len(ids) != 1:
                    raise BadInput("a text can be given to one entry only")
                if (twin := _with_text(db, changes["text"])) and twin.id != ids[0]:
                    raise BadInput(f"entry {twin.id} ({twin.status}) has that text already")
                changes["fingerprint"] = fingerprint(changes["text"])
            if changes:
                _update(db, ids, changes)
            updated = _among(db, ids)
        if replacing:
            scrub_file(self.database)
        return updated

    def forget(self, ids: Sequence[int]) -> list[Entry]:
        with self.database.writing() as db:
            entries = _require(db, ids)
            erase(db, entries)
        scrub_file(self.database)
        return entries

    def forget_source(self, source_id: str) -> list[Entry]:
        ids = [entry.id for entry in self.find(Filter(source_id=source_id))]
        if not ids:
            raise NoSuchEntry(f"no entry has the source {source_id!r}")
        return self.forget(ids)


def _now() -> str:
    return timestamp(datetime.now(UTC))


def _select(db: sqlite3.Connection, condition: str, *values: Any) -> list[Entry]:
    entries = []
    for row in db.execute(f"{_SELECT} WHERE {condition}", values):
        fields = list(row)
        fields[_WARNINGS] = () if row[_WARNINGS] == "[]" else tuple(json.loads(row[_WARNINGS]))
        entries.append(Entry._make(fields))
    return entries


def _among(db: sqlite3.Connection, ids: Iterable[int]) -> list[Entry]:
    return _select(db, f"{_AMONG} ORDER BY id", json.dumps(list(ids)))


def _require(db: sqlite3.Connection, ids: Sequence[int]) -> list[Entry]:
    entries = _among(db, ids)
    if missing := set(ids) - {entry.id for entry in entries}:
        raise NoSuchEntry(f"there is no entry {', '.join(map(str, sorted(missing)))}")
    return entries


def _with_text(db: sqlite3.Connection, text: str) -> Entry | None:
    return next(iter(_select(db, "fingerprint = ?", fingerprint(text))), None)


def _insert(db: sqlite3.Connection, draft: Draft) -> None:
    row = draft._asdict() | {"warnings": json.dumps(draft.warnings), "created_at": draft.created_at or _now()}
    db.execute(_INSERT, [*row.values(), fingerprint(draft.text)])


def _update(db: sqlite3.Connection, ids: Sequence[int], columns: dict[str, Any]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE entries SET {assignments} WHERE {_AMONG}", [*columns.values(), json.dumps(list(ids))])


def _erase_replaced(db: sqlite3.Connection, old_ids: Sequence[int], new_ids: Sequence[int]) -> None:
    if same := set(old_ids) & set(new_ids):
        raise BadInput(f"entry {min(same)} cannot replace itself")
    if old_ids:
        erase(db, _require(db, old_ids))


def _checked_changes(changes: dict[str, Any]) -> dict[str, Any]:
    choices: dict[str, tuple[Any, ...]] = {"kind": KINDS, "importance": IMPORTANCES, "status": STATUSES}
    cleaned = dict(changes)
    for field, value in changes.items():
        if field == "text":
            cleaned[field] = clean_text(value)
        elif field == "expires_on":
            cleaned[field] = clean_date(value)
        else:
            check_choice("a changed field", field, ("text", *choices, "expires_on"))
            check_choice(field, value, choices[field])
    return cleaned


def _condition(where: Filter) -> tuple[str, list[Any]]:
    exact = {field: value for field, value in where._asdict().items() if value is not None and field != "words"}
    patterns = [_containing(word) for word in where.words.split()[:_MAX_SEARCH_WORDS]]
    tests = [f"{field} = ?" for field in exact] + [test for test, _ in patterns]
    return " AND ".join(tests) or "1", [*exact.values(), *(pattern for _, pattern in patterns)]


_MAX_SEARCH_WORDS = 100  # SQLite limits the depth of an expression


def _containing(word: str) -> tuple[str, str]:
    """A test and its pattern. LIKE is the faster, but ignores letter case in ASCII only."""
    if word.isascii():
        return "text LIKE ? ESCAPE '\\'", "%" + "".join(f"\\{c}" if c in "\\%_" else c for c in word) + "%"
    either_case = (f"[{c.lower()}{c.upper()}{c}]" if c.isalpha() or c in "*?[" else c for c in word)
    return "text GLOB ?", f"*{''.join(either_case)}*"

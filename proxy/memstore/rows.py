"""The SQL for the table of entries, inside a transaction that the caller holds."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from memcommon.text import normalize
from memstore.entries import (
    MAX_TEXT_CHARS,
    STATUSES,
    SURROGATE,
    Draft,
    Entry,
    Kind,
    Status,
    fingerprint,
    now,
)
from memstore.errors import NoSuchEntry

_SELECT = f"SELECT {', '.join(Entry._fields)} FROM entries"
_COLUMNS = (*Draft._fields, "fingerprint")
# Asking first, rather than INSERT OR IGNORE, keeps a known text from using up an id.
_INSERT_UNKNOWN = (
    f"INSERT INTO entries ({', '.join(_COLUMNS)}) SELECT {', '.join('?' * len(_COLUMNS))}"
    f" WHERE NOT EXISTS (SELECT 1 FROM entries WHERE fingerprint = ?{len(_COLUMNS)})"
)
_AMONG = "id IN (SELECT value FROM json_each(?))"
_WARNINGS = Entry._fields.index("warnings")
_IMPORTANCE_SET = Entry._fields.index("importance_set")
_EXACT_FIELDS = ("status", "kind", "importance", "source_id")
_APOSTROPHES = "'’"  # a phone types the second
_MAX_SEARCH_WORDS = 100  # SQLite limits the depth of an expression

Outline = tuple[int, str]  # an id and a text


class Filter(NamedTuple):
    status: Status | None = None
    kind: Kind | None = None
    importance: int | None = None
    source_id: str | None = None
    words: str = ""  # each must be in the text, in any letter case
    ids: Sequence[int] | None = None


def select(db: sqlite3.Connection, condition: str, *values: Any) -> list[Entry]:
    entries = []
    for row in db.execute(f"{_SELECT} WHERE {condition}", values):
        fields = list(row)
        fields[_WARNINGS] = parse_warnings(row[_WARNINGS])
        fields[_IMPORTANCE_SET] = bool(row[_IMPORTANCE_SET])
        entries.append(Entry._make(fields))
    return entries


def parse_warnings(stored: str) -> tuple[str, ...]:
    if stored == "[]":  # nearly always, and parsing it would slow a listing down
        return ()
    return tuple(json.loads(stored))


def outline(db: sqlite3.Connection, condition: str, *values: Any) -> list[Outline]:
    return db.execute(f"SELECT id, text FROM entries WHERE {condition}", values).fetchall()


def among(db: sqlite3.Connection, ids: Iterable[int]) -> list[Entry]:
    return select(db, f"{_AMONG} ORDER BY id", json.dumps(list(ids)))


def require(db: sqlite3.Connection, ids: Sequence[int]) -> list[Entry]:
    entries = among(db, ids)
    missing = set(ids) - {entry.id for entry in entries}
    if missing:
        raise NoSuchEntry(f"there is no entry {', '.join(map(str, sorted(missing)))}")
    return entries


def with_text(db: sqlite3.Connection, text: str) -> Entry | None:
    return next(iter(select(db, "fingerprint = ?", fingerprint(text))), None)


def to_row(draft: Draft) -> tuple[Any, ...]:
    warnings = json.dumps(draft.warnings) if draft.warnings else "[]"
    fields = draft._asdict() | {"warnings": warnings, "created_at": draft.created_at or now()}
    return (*fields.values(), fingerprint(draft.text))


def insert_unknown(db: sqlite3.Connection, rows: Iterable[tuple[Any, ...]]) -> int:
    """Return how many of the rows were new."""
    return db.executemany(_INSERT_UNKNOWN, rows).rowcount


def update(db: sqlite3.Connection, ids: Sequence[int], **columns: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE entries SET {assignments} WHERE {_AMONG}", [*columns.values(), json.dumps(list(ids))])


def delete(db: sqlite3.Connection, ids: Sequence[int]) -> None:
    db.execute(f"DELETE FROM entries WHERE {_AMONG}", [json.dumps(list(ids))])


def condition(where: Filter) -> tuple[str, list[Any]]:
    """Turn the filter into a WHERE clause and its values."""
    words = normalize(where.words).split()[:_MAX_SEARCH_WORDS]
    # No entry holds these, and SQLite would fail on them or cut the pattern short.
    has_impossible_word = any("\0" in word or len(word) > MAX_TEXT_CHARS for word in words)
    if has_impossible_word or SURROGATE.search(f"{where.source_id} {where.words}"):
        return "0", []

    exact = {field: getattr(where, field) for field in _EXACT_FIELDS}
    tests = [(f"{field} = ?", [value]) for field, value in exact.items() if value is not None]
    if where.source_id is not None and where.status is None:
        # With the statuses spelled out, SQLite reads a page from each one's part of the index and sorts no more.
        tests.append(("status IN (SELECT value FROM json_each(?))", [json.dumps(STATUSES)]))
    if where.ids is not None:
        tests.append((_AMONG, [json.dumps(where.ids)]))
    tests += map(_containing, words)
    clause = " AND ".join(test for test, _ in tests) or "1"
    return clause, [value for _, values in tests for value in values]


def _containing(word: str) -> tuple[str, list[str]]:
    """Return a test for the word, and its patterns. LIKE is the faster, but ignores letter case in ASCII only."""
    if word.isascii() and "'" not in word:
        escaped = re.sub(r"[\\%_]", r"\\\g<0>", word)
        return "text LIKE ? ESCAPE '\\'", [f"%{escaped}%"]
    # GLOB is five times as slow when it must look for a set of characters first.
    rest = "".join(_glob_for(_spellings(char)) for char in word[1:])
    patterns = [f"*{_glob_for(first)}{rest}*" for first in _spellings(word[0])]
    alternatives = " OR ".join(["text GLOB ?"] * len(patterns))
    return f"({alternatives})", patterns


def _spellings(char: str) -> str:
    if char in _APOSTROPHES:
        return _APOSTROPHES
    cases = {char, char.lower(), char.upper()}
    return "".join(case for case in cases if len(case) == 1)  # the capital of ß is SS


def _glob_for(chars: str) -> str:
    """Return a pattern that matches any one of the characters."""
    if len(chars) > 1 or chars in "*?[":
        return f"[{chars}]"
    return chars

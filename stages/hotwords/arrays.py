"""Adds and lists stored arrays."""

import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from hotwords.database import reading, writing
from hotwords.terms import Array, format_array, hot_terms

REPLY_LABEL = "proxy"  # and the time
NO_TERMS = "the text has no distinctive terms"


class StoredArray(NamedTuple):
    id: int
    label: str
    created_at: str
    terms: Array

    def receipt(self) -> list[str]:
        labelled = f" ({self.label})" if self.label else ""
        return [f"added array {self.id}{labelled}", format_array(self.terms)]


def add(path: Path, text: str, label: str) -> StoredArray | None:
    """Store the text's array, unless it has no distinctive terms."""
    terms = hot_terms(text)
    if not terms:
        return None
    with writing(path) as db:
        return insert(db, terms, label)


def insert(db: sqlite3.Connection, terms: Array, label: str) -> StoredArray:
    [(array_id, created_at)] = db.execute(
        "INSERT INTO arrays VALUES (NULL, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?) RETURNING id, created_at",
        [label, encode(terms)],
    )
    return StoredArray(array_id, label, created_at, terms)


def newest(path: Path, limit: int | None = None) -> list[StoredArray]:
    """Return the latest arrays, oldest first."""
    with reading(path) as db:
        rows = db.execute("SELECT * FROM arrays ORDER BY id DESC LIMIT ?", [limit or -1]).fetchall()
    return [StoredArray(array_id, label, created, json.loads(terms)) for array_id, label, created, terms in rows[::-1]]


def encode(terms: Array) -> str:
    return json.dumps(terms, ensure_ascii=False, separators=(",", ":"))

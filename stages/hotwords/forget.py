"""Removes arrays or terms, and every trace of them in the file. A store that is not there is not created."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from hotwords.arrays import encode
from hotwords.database import unindexed, writing
from hotwords.terms import words_in
from memcommon.text import stem

_MOST_STEMS_TO_LOOK_FOR = 200  # beyond that, splitting every stored term is quicker
_AMONG = "IN (SELECT value FROM json_each(?))"


def forget_label(label: str, path: Path) -> int:
    """Remove the arrays with that label, and return how many went. A final `*` stands for any ending."""
    with writing(path, scrub=True) as db:
        if label.endswith("*"):
            return db.execute("DELETE FROM arrays WHERE instr(label, ?) = 1", [label[:-1]]).rowcount
        return db.execute("DELETE FROM arrays WHERE label = ?", [label]).rowcount


def forget_all(path: Path) -> int:
    """Remove every array, and return how many went."""
    with writing(path, scrub=True) as db, unindexed(db):
        db.execute("DELETE FROM postings")
        db.execute("DELETE FROM terms")
        return db.execute("DELETE FROM arrays").rowcount


def forget_words(texts: Iterable[str], path: Path) -> int:
    """Take the texts' words out of every array, in all their forms and compounds. Return how many arrays changed.

    Nothing shows which replies repeated a fact, so this errs on the side of removing too much.
    """
    stems = {stem(word) for text in texts for word in words_in(text)}
    with writing(path, scrub=True) as db, unindexed(db):
        terms = _terms_with(db, stems)
        listed = [json.dumps([*terms])]
        holders = db.execute(
            f"SELECT id, terms FROM arrays WHERE id IN (SELECT array_id FROM postings WHERE term {_AMONG})", listed
        ).fetchall()
        for array_id, array in holders:
            kept = {term: weight for term, weight in json.loads(array).items() if term not in terms}
            if kept:
                db.execute("UPDATE arrays SET terms = ? WHERE id = ?", [encode(kept), array_id])
            else:
                db.execute("DELETE FROM arrays WHERE id = ?", [array_id])
        db.execute(f"DELETE FROM postings WHERE term {_AMONG}", listed)
        db.execute(f"DELETE FROM terms WHERE term {_AMONG}", listed)
        return len(holders)


def _terms_with(db: sqlite3.Connection, stems: set[str]) -> set[str]:
    terms = [term for (term,) in db.execute("SELECT term FROM terms")]
    if len(stems) <= _MOST_STEMS_TO_LOOK_FOR:
        terms = [term for each in stems for term in terms if each in term]
    return {term for term in terms if not stems.isdisjoint(map(stem, words_in(term)))}

"""Removes arrays or terms, and every trace of them in the file. A store that is not there is not created."""

import json
from collections.abc import Iterable
from pathlib import Path

from hotwords.arrays import encode
from hotwords.database import default_path, writing
from hotwords.spelling import number_forms
from hotwords.terms import words_in


def forget_label(label: str, path: Path) -> int:
    """A final `*` stands for any ending. Returns how many arrays went."""
    with writing(path, scrub=True) as db:
        if label.endswith("*"):
            return db.execute("DELETE FROM arrays WHERE instr(label, ?) = 1", [label[:-1]]).rowcount
        return db.execute("DELETE FROM arrays WHERE label = ?", [label]).rowcount


def forget_all(path: Path) -> int:
    """Returns how many arrays went."""
    with writing(path, scrub=True) as db:
        # Emptying the index first leaves the triggers nothing to do.
        db.execute("DELETE FROM postings")
        db.execute("DELETE FROM terms")
        return db.execute("DELETE FROM arrays").rowcount


def forget_words(texts: Iterable[str], path: Path | None = None) -> int:
    """Takes the texts' words out of every array, with their plurals and compounds. Returns how many arrays changed.

    Nothing shows which replies repeated a fact, so this errs on the side of removing too much.
    """
    words = {form for text in texts for word in words_in(text) for form in number_forms(word)}
    with writing(path or default_path(), scrub=True) as db:
        doomed = {term for (term,) in db.execute("SELECT term FROM terms") if not words.isdisjoint(words_in(term))}
        holders = db.execute(
            """SELECT id, terms FROM arrays
            WHERE id IN (SELECT array_id FROM postings WHERE term IN (SELECT value FROM json_each(?)))""",
            [json.dumps([*doomed])],
        ).fetchall()
        for array_id, terms in holders:
            if kept := {term: weight for term, weight in json.loads(terms).items() if term not in doomed}:
                db.execute("UPDATE arrays SET terms = ? WHERE id = ?", [encode(kept), array_id])
            else:
                db.execute("DELETE FROM arrays WHERE id = ?", [array_id])
        return len(holders)

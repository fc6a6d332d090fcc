"""Complete forgetting: the rows, their echoes in other entries' evidence, and the bytes left in the file."""

import json
import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from memstore.database import Database, prepare_to_write
from memstore.entries import Entry, folded
from memstore.errors import StoreUnavailable

# Thai, Japanese and Chinese put no spaces between words, so there each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def _words(text: str) -> str:
    """Each followed by a space, so that no word is the start of another."""
    return " ".join([*_WORD.findall(folded(text)), ""])


class _Phrases:
    """A sorted list, so that forgetting many entries takes one pass over the rest, and little memory."""

    def __init__(self, phrases: Iterable[str]) -> None:
        # With none that starts with another, only the phrase that sorts just before a text can start it.
        self._sorted: list[str] = []
        for phrase in sorted(filter(None, map(_words, phrases))):
            if not self._one_starts(phrase):
                self._sorted.append(phrase)
        self._first_words = {phrase.partition(" ")[0] for phrase in self._sorted}

    def occur_in(self, text: str) -> bool:
        words, at = _words(text) if self._sorted else "", 0
        for word in words.split():
            if word in self._first_words and self._one_starts(words[at:]):
                return True
            at += len(word) + 1
        return False

    def _one_starts(self, words: str) -> bool:
        place = bisect_right(self._sorted, words)
        return place > 0 and words.startswith(self._sorted[place - 1])


def erase(db: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    ids = json.dumps([entry.id for entry in entries])
    db.execute("DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))", [ids])

    # Two facts often come from one sentence, which then repeats the forgotten one.
    texts = _Phrases(entry.text for entry in entries)
    quotes = _Phrases(entry.quote for entry in entries)
    evidence = db.execute("SELECT id, quote, sentence FROM entries WHERE quote != '' OR sentence != ''")
    echoes = [
        (*blanked, entry_id)
        for entry_id, quote, sentence in evidence
        if any(blanked := (texts.occur_in(quote), texts.occur_in(sentence) or quotes.occur_in(sentence)))
    ]
    db.executemany("UPDATE entries SET quote = iif(?, '', quote), sentence = iif(?, '', sentence) WHERE id = ?", echoes)


def remove_traces(database: Database, erased: Sequence[Entry]) -> None:
    """What follows `erase`, once its transaction is over."""
    from hotwords.database import HotwordsError  # most commands forget nothing, and start sooner without these
    from hotwords.forget import forget_words

    scrub_file(database)
    try:
        # The bundled stages keep the words of each reply, and a reply may have repeated the entry.
        forget_words(entry.text for entry in erased)
    except HotwordsError as error:
        raise StoreUnavailable(f"forgotten, but its words may stay among the hot words ({error})") from error


def scrub_file(database: Database) -> None:
    """`secure_delete` misses the stale copies that SQLite leaves when it moves rows between pages."""
    try:
        with database.connect() as db:
            prepare_to_write(db)
            db.execute("PRAGMA cache_spill = ON")  # or memory would hold the whole file twice
            db.execute("VACUUM")
    except StoreUnavailable as error:
        raise StoreUnavailable(
            f"forgotten, but traces may stay in the file until the next forget succeeds ({error})"
        ) from error

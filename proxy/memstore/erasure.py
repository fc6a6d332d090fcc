"""Complete forgetting: the rows, their echoes in other entries' evidence, and the bytes left in the file."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from memstore.database import Database, prepare_to_write
from memstore.entries import Entry, folded
from memstore.errors import StoreUnavailable

# Thai, Japanese and Chinese put no spaces between words, so there each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_END = ""


def _words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


class _Phrases:
    """A trie of words, so that forgetting many entries still takes one pass over the rest."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._root: dict[str, Any] = {}
        for phrase in phrases:
            node = self._root
            for word in _words(phrase):
                node = node.setdefault(word, {})
            node[_END] = True

    def occur_in(self, text: str) -> bool:
        words = _words(text)
        started: list[dict[str, Any]] = []
        if self._root.keys().isdisjoint(words):
            return False
        for word in words:
            started = [node[word] for node in (*started, self._root) if word in node]
            if any(_END in node for node in started):
                return True
        return False


def erase(db: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    ids = json.dumps([entry.id for entry in entries])
    db.execute("DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))", [ids])

    # Two facts often come from one sentence, which then repeats the forgotten one.
    texts = _Phrases(entry.text for entry in entries)
    wordings = _Phrases(wording for entry in entries for wording in (entry.text, entry.quote))
    evidence = db.execute("SELECT id, quote, sentence FROM entries WHERE quote != '' OR sentence != ''").fetchall()
    for entry_id, quote, sentence in evidence:
        kept = ("" if texts.occur_in(quote) else quote, "" if wordings.occur_in(sentence) else sentence)
        if kept != (quote, sentence):
            db.execute("UPDATE entries SET quote = ?, sentence = ? WHERE id = ?", [*kept, entry_id])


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
            db.execute("VACUUM")
    except StoreUnavailable as error:
        raise StoreUnavailable(
            f"forgotten, but traces may stay in the file until the next forget succeeds ({error})"
        ) from error

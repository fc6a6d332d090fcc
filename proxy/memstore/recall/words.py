"""The words of the live entries. This index stays in memory, because FTS5 leaves traces of deleted text in a file."""

import json
import math
import sqlite3
import threading
from collections.abc import Sequence

import numpy as np

from memstore.dates import known_on
from memstore.entries import Entry
from memstore.recall.languages import is_unspaced, spaced
from memstore.recall.topics import Topic, topics_of
from memstore.recall.updater import Index
from memstore.recall.vectors import Ids

_SCHEMA = """
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE stems USING fts5 (text, month, topics, tokenize = 'porter unicode61', columnsize = 0);
    CREATE VIRTUAL TABLE spellings USING fts5 (text, columnsize = 0);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (spellings, row);
"""
_SHORTEST_STEM = 4
_STEM_BY_LENGTH = {4: 4, 5: 4, 6: 5, 7: 5}
_LONGEST_STEM = 6


class WordIndex(Index):
    """A word that is looked up must hold no double quote."""

    def __init__(self) -> None:
        self.count = 0
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def __del__(self) -> None:
        self._db.close()

    def holding(self, word: str) -> Ids:
        """The entries that have the English word in any of its forms."""
        return self._matching("stems", f'text: "{spaced(word)}"')

    def holding_foreign(self, word: str) -> Ids:
        """The entries that have a word which starts like this one, since most languages inflect at the end."""
        if is_unspaced(word) or len(word) < _SHORTEST_STEM or not word.isalpha():
            return self.holding(word)
        stem = word[: _STEM_BY_LENGTH.get(len(word), _LONGEST_STEM)]
        holders = self._matching("spellings", f'"{stem}"*')
        if len(holders) or len(stem) < _LONGEST_STEM:
            return holders
        with self._lock:
            query = "SELECT term FROM vocabulary WHERE instr(term, ?) LIMIT 8"
            compounds = [f'"{term}"' for (term,) in self._db.execute(query, [stem])]  # such as Erdnussallergie
        return self._matching("spellings", " OR ".join(compounds)) if compounds else holders

    def about(self, topic: Topic) -> Ids:
        return self._matching("stems", f"topics: {topic.value}")

    def said_in(self, month: int, year: str | None) -> Ids:
        return self._matching("stems", f'month: "{year or ""} {month:02}"')

    def rarity(self, holders: int) -> float:
        """The inverse document frequency of a word that so many entries hold."""
        return math.log((max(self.count, holders) + 1) / (holders + 0.5))

    def starting_with(self, letter: str) -> list[str]:
        with self._lock:
            query = "SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || char(0x10FFFF)"
            return [row[0] for row in self._db.execute(query, [letter])]

    def clear(self) -> None:
        with self._lock, self._db:
            self._db.executescript("DELETE FROM stems; DELETE FROM spellings")
            self.count = 0

    def update(self, ids: Sequence[int], live: Sequence[Entry]) -> None:
        # Whole batches go in as JSON: one long call leaves the interpreter free for chats, where many would not.
        among = "rowid IN (SELECT value FROM json_each(?))"
        id_and_text = "SELECT value ->> 0, value ->> 1"
        rows = json.dumps([_row(entry) for entry in live])
        with self._lock, self._db as db:
            db.execute(f"DELETE FROM spellings WHERE {among}", [json.dumps(ids)])
            removed = db.execute(f"DELETE FROM stems WHERE {among}", [json.dumps(ids)]).rowcount
            self.count += len(live) - removed
            db.execute(f"INSERT INTO spellings (rowid, text) {id_and_text} FROM json_each(?)", [rows])
            fields = f"{id_and_text}, value ->> 2, value ->> 3"
            db.execute(f"INSERT INTO stems (rowid, text, month, topics) {fields} FROM json_each(?)", [rows])

    def _matching(self, table: str, query: str) -> Ids:
        with self._lock:
            (ids,) = self._db.execute(f"SELECT group_concat(rowid) FROM {table}(?)", [query]).fetchone()
        return np.fromstring(ids or "", np.int64, sep=",")


def _row(entry: Entry) -> tuple[int, str, str, str]:
    topics = " ".join(str(topic.value) for topic in topics_of(entry.text))
    return entry.id, spaced(entry.text), known_on(entry)[: len("YYYY-MM")], topics

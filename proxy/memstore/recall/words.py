"""The words of the live entries. This index stays in memory, because FTS5 leaves traces of deleted text in a file."""

import json
import math
import sqlite3
import threading
from collections.abc import Sequence

import numpy as np

from memstore.entries import Entry
from memstore.recall.follower import Index
from memstore.recall.vectors import Ids

_SCHEMA = """
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE stems USING fts5 (text, saved, tokenize = 'porter unicode61', columnsize = 0);
    CREATE VIRTUAL TABLE spellings USING fts5 (text, detail = none, columnsize = 0);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (spellings, row);
"""


class WordIndex(Index):
    def __init__(self) -> None:
        self.count = 0
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def __del__(self) -> None:
        self._db.close()

    def holding(self, word: str) -> Ids:
        """The entries that have the word in any of its forms. It must be letters and digits only."""
        return self._matching(f'text: "{word}"')

    def saved_in(self, month: int, year: str | None) -> Ids:
        return self._matching(f'saved: "{year or ""} {month:02}"')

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
        rows = json.dumps([(entry.id, entry.text, entry.created_at[: len("YYYY-MM")]) for entry in live])
        with self._lock, self._db as db:
            db.execute(f"DELETE FROM spellings WHERE {among}", [json.dumps(ids)])
            self.count += len(live) - db.execute(f"DELETE FROM stems WHERE {among}", [json.dumps(ids)]).rowcount
            fields = "SELECT value ->> 0, value ->> 1"
            db.execute(f"INSERT INTO stems (rowid, text, saved) {fields}, value ->> 2 FROM json_each(?)", [rows])
            db.execute(f"INSERT INTO spellings (rowid, text) {fields} FROM json_each(?)", [rows])

    def _matching(self, query: str) -> Ids:
        with self._lock:
            (ids,) = self._db.execute("SELECT group_concat(rowid) FROM stems WHERE stems MATCH ?", [query]).fetchone()
        return np.fromstring(ids or "", np.int64, sep=",")

"""The one door to recall, for the proxy, the page and the commands."""

import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

from memstore.entries import DEFAULT_IMPORTANCE, Entry, now, today
from memstore.recall.match import Match, Pair
from memstore.store import Revision, Store

if TYPE_CHECKING:
    from memcommon.embedder import Embedder
    from memstore.recall.indexes import Indexes

__all__ = ["Match", "Pair", "Recaller"]

_QUIET_SECONDS = 2
_SOME_LIVE_IDS = "SELECT id FROM entries WHERE status = 'approved' AND (expires_on IS NULL OR expires_on >= ?) LIMIT ?"
_KEEP_PAIR = "INSERT OR IGNORE INTO kept_pairs SELECT a.id, b.id FROM entries a, entries b WHERE a.id = ? AND b.id = ?"
_UNKEEP_PAIR = "DELETE FROM kept_pairs WHERE older = ? AND newer = ?"


class Recaller:
    """It is cheap to make: numpy, the model and the indexes are loaded on first need. Any thread may call it."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._lock = threading.Lock()
        self._loaded: Indexes | None = None
        self._sample: tuple[Revision | None, list[int]] = None, []

    def recall(
        self, question: str, *, previous: str = "", attached: str = "", standing: Collection[int], budget: int
    ) -> list[Match]:
        """The live entries to send with a question, within `budget` characters. An update follows what it updates."""
        if budget <= 0 or not self.has_live_entry_beyond(standing):
            return []
        return self._indexes().finder().recall(question, previous, attached, standing, budget)

    def find(self, words: str, *, limit: int = 20) -> list[Match]:
        """The live entries that are close to the words in meaning, closest first."""
        if not self.has_live_entry_beyond(()):
            return []
        return self._indexes().finder().find(words, limit)

    def similar(self, text: str, *, other_than: int | None = None) -> list[Match]:
        """The live entries that a text may update or repeat, likeliest first.

        If the text is that of a stored entry, `other_than` is its id, and entries that were said later are left out.
        """
        own_ids = [] if other_than is None else [other_than]
        if not self.has_live_entry_beyond(own_ids):
            return []
        stored = [entry for entry in self._store.get_many(own_ids) if entry.text == text]
        matches = self._indexes().finder().similar(stored[0] if stored else _said_now(text))
        return [match for match in matches if match.entry.id != other_than]

    def newer_than(self, entry: Entry) -> list[Entry]:
        """The live entries on the same matter that were said later, oldest first."""
        if not self.has_live_entry_beyond([entry.id]):
            return []
        return list(self._indexes().finder().updates_of(entry))

    def untidy_pairs(self, *, among: Collection[int] | None = None, limit: int = 200) -> list[Pair]:
        """The likely conflicts and duplicates, latest first. With `among`, only those that concern these entries."""
        if not self.has_live_entry_beyond(()):
            return []
        return self._indexes().untidy_pairs(among, limit)

    def keep_both(self, older_id: int, newer_id: int, *, undo: bool = False) -> None:
        """Record that the operator wants both entries of a pair, so that it is not listed again."""
        with self._store.database.writing() as db:
            db.execute(_UNKEEP_PAIR if undo else _KEEP_PAIR, [older_id, newer_id])

    def embedder(self) -> "Embedder | None":
        """The model, or None while it loads and if there is none. This starts the loading, and never waits."""
        return self._indexes().embedder()

    def refresh(self) -> None:
        """Start bringing the index up to date, without waiting for it."""
        self._indexes().follow()

    def wait(self) -> None:
        """Fetch the model and finish the index, for a one-shot command. If that is slow, stderr shows the progress."""
        if not self.has_live_entry_beyond(()):
            return
        self.refresh()
        for updater in self._indexes().updaters:
            if not updater.join(_QUIET_SECONDS):
                from memstore.recall.progress import show_progress

                show_progress(updater)

    def close(self) -> None:
        """Stop the background work, keeping the vectors that are done."""
        for updater in self._loaded.updaters if self._loaded else ():
            updater.close()

    def has_live_entry_beyond(self, ids: Collection[int]) -> bool:
        revision = self._store.revision()
        sampled_at, sample = self._sample
        if revision != sampled_at or len(sample) <= len(ids):
            with self._store.database.reading() as db:
                sample = [row[0] for row in db.execute(_SOME_LIVE_IDS, [today(), len(ids) + 1])]
            self._sample = revision, sample
        return any(entry_id not in ids for entry_id in sample)

    def _indexes(self) -> "Indexes":
        with self._lock:
            if self._loaded is None:
                from memstore.recall.indexes import Indexes

                self._loaded = Indexes(self._store, self._model)
            return self._loaded


def _said_now(text: str) -> Entry:
    """The entry that the text would be if the operator stated it now. Its id is later than any stored one."""
    return Entry(2**62, text, "fact", "stated", DEFAULT_IMPORTANCE, "approved", "", "", "", (), None, now(), today())

"""The one door to recall, for the proxy and the commands."""

import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

from memstore.recall.match import Match, Pair
from memstore.store import Filter, Store

if TYPE_CHECKING:
    from memstore.recall.indexes import Indexes

__all__ = ["Match", "Pair", "Recaller"]

_QUIET_SECONDS = 2


class Recaller:
    """Cheap to make: numpy, the model and the indexes are loaded on first need. Any thread may call it."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._lock = threading.Lock()
        self._loaded: Indexes | None = None

    def recall(
        self, question: str, *, previous: str = "", attached: str = "", standing: Collection[int], budget: int
    ) -> list[Match]:
        """The live entries to send beside a question, best first, within `budget` characters."""
        if budget <= 0 or not self._has_live_entry_beyond(standing):
            return []
        return self._indexes().search(question, previous).run(standing, budget)

    def similar(self, text: str, *, other_than: int | None = None) -> list[Match]:
        """The approved entries that a text may update or repeat, closest first."""
        if not self._has_live_entry_beyond([] if other_than is None else [other_than]):
            return []
        return self._indexes().similar(text, other_than)

    def find(self, words: str, *, limit: int = 20) -> list[Match]:
        """The live entries that are close to the words in meaning, closest first."""
        return self.similar(words)[:limit]

    def untidy_pairs(self, *, among: Collection[int] | None = None, limit: int = 200) -> list[Pair]:
        """The likely conflicts and duplicates, newest first. With `among`, only those that concern these entries."""
        entries = self._store.find(Filter("approved"), newest_first=True, limit=limit)
        pairs = [
            Pair(match.entry, entry, "conflict")
            for entry in entries
            for match in self.similar(entry.text, other_than=entry.id)[:1]
            if match.entry.id < entry.id and (among is None or entry.id in among)
        ]
        return pairs[:limit]

    def keep_both(self, older_id: int, newer_id: int, *, undo: bool = False) -> None:
        """Record that the operator wants both entries of a pair, so that it is not listed again."""
        remove = "DELETE FROM kept_pairs WHERE older = ? AND newer = ?"
        add = "INSERT OR IGNORE INTO kept_pairs SELECT a.id, b.id FROM entries a, entries b WHERE a.id = ? AND b.id = ?"
        with self._store.database.writing() as db:
            db.execute(remove if undo else add, [older_id, newer_id])

    def refresh(self) -> None:
        """Start bringing the index up to date, without waiting for it."""
        self._indexes().follow()

    def wait(self) -> None:
        """For one-shot commands: fetch the model and finish the index, with progress on stderr if that is slow."""
        if not self._has_live_entry_beyond(()):
            return
        self.refresh()
        for follower in self._indexes().followers:
            if not follower.join(_QUIET_SECONDS):
                from memstore.recall.progress import show_progress

                show_progress(follower)

    def close(self) -> None:
        """Stop the background work, keeping the vectors that are done."""
        for follower in self._loaded.followers if self._loaded else ():
            follower.close()

    def _has_live_entry_beyond(self, ids: Collection[int]) -> bool:
        return any(entry.id not in ids for entry in self._store.standing(len(ids) + 1))

    def _indexes(self) -> "Indexes":
        with self._lock:
            if self._loaded is None:
                from memstore.recall.indexes import Indexes

                self._loaded = Indexes(self._store, self._model)
            return self._loaded

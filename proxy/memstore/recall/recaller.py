"""The one door to recall, for the proxy and the commands."""

import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

from memstore.recall.match import Match
from memstore.store import Store

if TYPE_CHECKING:
    from memstore.recall.indexes import Indexes

__all__ = ["Match", "Recaller"]

_QUIET_SECONDS = 2


class Recaller:
    """Cheap to make: numpy, the model and the indexes are loaded on first need. Any thread may call it."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._lock = threading.Lock()
        self._loaded: Indexes | None = None

    def recall(self, question: str, *, previous: str = "", standing: Collection[int], budget: int) -> list[Match]:
        """The live entries to send beside a question, best first, within `budget` characters."""
        if budget <= 0 or not self._has_live_entry_beyond(standing):
            return []
        return self._indexes().search(question, previous).run(standing, budget)

    def similar(self, text: str, *, other_than: int | None = None) -> list[Match]:
        """The approved entries that a text may update or repeat, closest first."""
        if not self._has_live_entry_beyond([] if other_than is None else [other_than]):
            return []
        return self._indexes().similar(text, other_than)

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

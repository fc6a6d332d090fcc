"""The two indexes and the model: the part of recall that is loaded only when it is needed."""

import logging
from collections.abc import Collection, Sequence
from typing import Any

from memcommon.embedder import Embedder
from memcommon.embedding_model import NO_MODEL, find_model
from memstore.entries import visible
from memstore.recall.finder import Finder
from memstore.recall.intent import personal_direction
from memstore.recall.lookup import Lookup
from memstore.recall.match import Pair
from memstore.recall.tidy import Tidy
from memstore.recall.updater import IndexUpdater
from memstore.recall.vectors import VectorIndex
from memstore.recall.words import WordIndex
from memstore.store import Store

log = logging.getLogger(__name__)


class Indexes:
    """Each index has a thread of its own, so that recall by words works while the model is still being fetched."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._words = WordIndex()
        self._tidy = Tidy(store)
        self._by_meaning = IndexUpdater(store, self._open_vectors)
        self.updaters: Sequence[IndexUpdater[Any]] = (IndexUpdater(store, lambda: self._words), self._by_meaning)
        self._latest: tuple[object, Finder | None] = None, None

    def follow(self) -> list[int]:
        revision = self._store.revision()
        return [updater.follow(revision) for updater in self.updaters]

    def finder(self) -> Finder:
        """Catch up with the store, as far as that is quick, and give a finder for it."""
        for updater, ticket in zip(self.updaters, self.follow(), strict=True):
            updater.await_ticket(ticket)
        state = (self._store.revision(), [updater.progress for updater in self.updaters])
        known_state, finder = self._latest
        if finder is None or state != known_state:
            finder = Finder(Lookup(self._store), self._words, self._by_meaning.index)
            self._latest = state, finder
        return finder

    def untidy_pairs(self, among: Collection[int] | None, limit: int) -> list[Pair]:
        neighbours = self.finder().neighbours
        is_indexed = not any(updater.remaining or updater.index is None for updater in self._at_work())
        return self._tidy.pairs(neighbours, among, limit, is_indexed)

    def embedder(self) -> Embedder | None:
        self.follow()
        vectors = self._by_meaning.index
        return vectors.embedder if vectors else None

    def _at_work(self) -> list[IndexUpdater[Any]]:
        return [updater for updater in self.updaters if not updater.join(0)]

    def _open_vectors(self) -> VectorIndex | None:
        if self._model == NO_MODEL:
            return None
        try:
            embedder = Embedder(find_model(self._model))
            personal_direction(embedder)
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors have no narrower base class
            cause = visible(" ".join(str(error).split()))
            log.warning("cannot load the embedding model %s, so recall goes on by words only: %s", self._model, cause)
            return None
        return VectorIndex(self._store, embedder)

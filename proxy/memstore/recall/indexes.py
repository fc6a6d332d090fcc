"""The two indexes and the model: the part of recall that is loaded only when it is needed."""

import logging
from collections.abc import Sequence
from typing import Any

from memcommon.embedder import Embedder
from memcommon.embedding_model import NO_MODEL, find_model
from memstore.entries import visible
from memstore.recall.follower import Follower
from memstore.recall.intent import personal_direction
from memstore.recall.match import Match
from memstore.recall.neighbours import neighbours
from memstore.recall.search import Search
from memstore.recall.vectors import VectorIndex
from memstore.recall.words import WordIndex
from memstore.store import Store

log = logging.getLogger(__name__)


class Indexes:
    """Each has a thread of its own, so that recall by words works while the model is still being fetched."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._words = WordIndex()
        self._by_meaning = Follower(store, self._open_vectors)
        self.followers: Sequence[Follower[Any]] = (Follower(store, lambda: self._words), self._by_meaning)

    def follow(self) -> list[int]:
        revision = self._store.revision()
        return [follower.follow(revision) for follower in self.followers]

    def _catch_up(self) -> None:
        for follower, ticket in zip(self.followers, self.follow(), strict=True):
            follower.await_ticket(ticket)

    def search(self, question: str, previous: str) -> Search:
        self._catch_up()
        return Search(self._store, self._words, self._by_meaning.index, question, previous)

    def similar(self, text: str, other_than: int | None) -> list[Match]:
        self._catch_up()
        return neighbours(self._store, self._words, self._by_meaning.index, text, other_than)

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

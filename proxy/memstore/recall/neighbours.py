"""Finds the approved entries that a new text may update or repeat."""

from collections.abc import Sequence

import numpy as np

from memstore.entries import fingerprint
from memstore.recall.embedder import Embedder, Floats, unit
from memstore.recall.english import topic_words, without_particulars
from memstore.recall.match import Match
from memstore.recall.vectors import Ids, VectorIndex
from memstore.recall.words import WordIndex
from memstore.store import Store

_MOST_SHOWN = 3
_LEAST_COSINE = 0.45
_LEAST_SHARED = 0.5  # of the text's topic words, without a model
_MARGIN = 0.15  # behind the closest
_MOST_PROBES_KEPT = 1_000


Subject = tuple[str, int | None]  # a text, and its own id if it is stored


class Neighbours:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._probes: dict[bytes, Floats] = {}  # the memory page asks about the same entries after every click

    def find(self, subjects: Sequence[Subject], words: WordIndex, vectors: VectorIndex | None) -> list[list[Match]]:
        if vectors:
            probes = np.array([self._probe(text, vectors.embedder) for text, _ in subjects])
            found = vectors.near(probes, _LEAST_COSINE)
        else:
            found = [_sharing_words(text, words) for text, _ in subjects]
        closest = [_closest(*near, own_id) for near, (_, own_id) in zip(found, subjects, strict=True)]
        live = {entry.id: entry for entry in self._store.get_many(set().union(*closest)) if entry.live}
        return [[Match(live[key], score) for key, score in scores.items() if key in live] for scores in closest]

    def _probe(self, text: str, embedder: Embedder) -> Floats:
        """An update differs from the old fact in just its names and numbers, so those count for half."""
        key = fingerprint(text)
        if (probe := self._probes.get(key)) is None:
            if len(self._probes) >= _MOST_PROBES_KEPT:
                self._probes.clear()
            wordings = {text, without_particulars(text)}
            probe = self._probes[key] = unit(np.sum([embedder.encode(wording).vector for wording in wordings], axis=0))
        return probe


def _sharing_words(text: str, index: WordIndex) -> tuple[Ids, Floats]:
    """Unlike a question's, the words count equally: the rarest is often the new value, which no entry has."""
    topics = topic_words(without_particulars(text)) or topic_words(text)
    counts = np.bincount(np.concatenate([np.zeros(0, np.int64), *map(index.holding, topics)]))
    shares = (counts / max(len(topics), 1)).astype(np.float32)
    ids = np.flatnonzero(shares >= _LEAST_SHARED)
    return ids, shares[ids]


def _closest(ids: Ids, scores: Floats, own_id: int | None) -> dict[int, float]:
    is_other = ids != own_id
    ids, scores = ids[is_other], scores[is_other]
    rows = np.flatnonzero(scores >= scores.max(initial=0) - _MARGIN)
    return {int(ids[row]): float(scores[row]) for row in rows[np.argsort(-scores[rows])[:_MOST_SHOWN]]}

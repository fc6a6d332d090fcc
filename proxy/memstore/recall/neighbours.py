"""Finds the approved entries that a new text may update or repeat."""

import numpy as np

from memcommon.embedder import Floats, unit
from memstore.recall.english import topic_words, without_particulars
from memstore.recall.match import Match
from memstore.recall.vectors import Ids, VectorIndex
from memstore.recall.words import WordIndex
from memstore.store import Store

_MOST_SHOWN = 3
_LEAST_COSINE = 0.45
_LEAST_SHARED = 0.5  # of the text's topic words, without a model
_MARGIN = 0.15  # behind the closest


def neighbours(
    store: Store, words: WordIndex, vectors: VectorIndex | None, text: str, other_than: int | None
) -> list[Match]:
    ids, scores = _cosines(text, vectors) if vectors else _shares_of_words(text, words)
    scores[ids == other_than] = 0
    rows = np.flatnonzero(scores >= max(_LEAST_COSINE if vectors else _LEAST_SHARED, scores.max(initial=0) - _MARGIN))
    closest = {int(ids[row]): float(scores[row]) for row in rows[np.argsort(-scores[rows])[:_MOST_SHOWN]]}
    matches = [Match(entry, closest[entry.id]) for entry in store.get_many(closest) if entry.live]
    return sorted(matches, key=lambda match: -match.score)


def _cosines(text: str, index: VectorIndex) -> tuple[Ids, Floats]:
    """An update often differs from the old fact in just its names and numbers, so those count for half."""
    vectors = [index.embedder.encode(wording).vector for wording in {text, without_particulars(text)}]
    return index.cosines(unit(np.sum(vectors, axis=0)))


def _shares_of_words(text: str, index: WordIndex) -> tuple[Ids, Floats]:
    """Unlike a question's, the words count equally: the rarest is often the new value, which no entry has."""
    holders = [index.holding(word) for word in topic_words(without_particulars(text)) or topic_words(text)]
    counts = np.bincount(np.concatenate(holders) if holders else np.zeros(0, np.int64))
    return np.arange(len(counts)), np.divide(counts, len(holders), dtype=np.float32)

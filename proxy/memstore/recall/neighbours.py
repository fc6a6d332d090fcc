"""Finds the entries that are on the same matter as a given one: those that it updates, repeats or is updated by."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from memcommon.embedder import Floats
from memstore.entries import Entry
from memstore.recall import english, languages
from memstore.recall.lookup import Lookup
from memstore.recall.matters import is_newer, restates, wording_of
from memstore.recall.scores import best_ids, score_of, sum_by_id, union
from memstore.recall.topics import ATTRIBUTES, Topic, topics_of
from memstore.recall.vectors import Ids, VectorIndex
from memstore.recall.words import WordIndex

_LIKELY_STRENGTH = 0.27
_POSSIBLE_STRENGTH = 0.12
_WORD_BONUS = 0.15  # for a rare word that both hold
_ATTRIBUTE_BONUS = 0.45  # when both give the operator's home, say
_CHANGE_BONUS = 0.15  # when the newer says that something has changed
_RARE_HOLDERS = 8
_RARE_SHARE = 0.005

# Where many entries are alike, as in a diary, a neighbour must be closer than they usually are.
_BACKGROUND_RANK = 6
_LEAST_BACKGROUND = 0.3
_DENSITY_WEIGHT = 1.5
_CANDIDATES = 8
_SERIES_MARGIN = 0.3


class Neighbour(NamedTuple):
    entry: Entry
    is_newer: bool
    is_restatement: bool  # only names or numbers differ
    is_change: bool  # the newer of the two says that something has changed
    likeness: float  # the cosine or, by words, the share of them that it holds
    strength: float  # how far it stands out, by all the signs together

    @property
    def is_likely(self) -> bool:
        return self.is_restatement or self.strength >= _LIKELY_STRENGTH


class Neighbours:
    """`of(entry)` keeps its answers, so an instance is good for one revision of the store."""

    def __init__(self, lookup: Lookup, words: WordIndex, vectors: VectorIndex | None) -> None:
        self._lookup = lookup
        self._words = words
        self._vectors = vectors
        self.of = lru_cache(maxsize=1_000)(self._find)

    def _find(self, entry: Entry) -> list[Neighbour]:
        """The live entries that may be on the same matter, the likeliest first. The entry itself need not be stored."""
        likeness, holders = self._likeness(entry)
        most_holders = max(_RARE_HOLDERS, _RARE_SHARE * self._words.count)
        sharing = union([ids for ids in holders if len(ids) <= most_holders])
        closeness = sum_by_id([likeness, (sharing, _WORD_BONUS)]).clip(min=0)
        closeness[entry.id : entry.id + 1] = 0
        closest = best_ids(closeness, _BACKGROUND_RANK)
        background = _LEAST_BACKGROUND
        if len(closest) == _BACKGROUND_RANK:
            background += _DENSITY_WEIGHT * max(score_of(closeness, closest[-1]) - _LEAST_BACKGROUND, 0)

        topics = topics_of(entry.text)
        same_attribute = union([self._words.about(topic) for topic in topics & ATTRIBUTES])
        scores = sum_by_id([(np.arange(len(closeness)), closeness), (same_attribute, _ATTRIBUTE_BONUS)])
        scores[entry.id : entry.id + 1] = 0
        likeness_by_id = sum_by_id([likeness])
        least = _LEAST_BACKGROUND + _POSSIBLE_STRENGTH
        ids = [entry_id for entry_id in best_ids(scores, _CANDIDATES) if scores[entry_id] >= least]
        if len(ids) == _CANDIDATES:
            # Of a value that was restated many times, the latest must not be crowded out by the others.
            nearly_as_good = np.flatnonzero(scores >= max(least, scores[ids[0]] - _SERIES_MARGIN))
            ids = list({*ids, *nearly_as_good[-2:].tolist()})

        found = []
        wording = wording_of(entry.text)
        for other in self._lookup.live(ids):
            other_wording = wording_of(other.text)
            other_is_newer = is_newer(other, entry)
            is_change = other_wording.is_change if other_is_newer else Topic.CHANGE in topics
            strength = score_of(scores, other.id) + _CHANGE_BONUS * is_change - background
            is_restatement = restates(wording, other_wording)
            if is_restatement or strength >= _POSSIBLE_STRENGTH:
                own_likeness = score_of(likeness_by_id, other.id)
                found.append(Neighbour(other, other_is_newer, is_restatement, is_change, own_likeness, strength))
        return sorted(found, key=lambda neighbour: (neighbour.strength, neighbour.entry.id), reverse=True)

    def _likeness(self, entry: Entry) -> tuple[tuple[Ids, Floats], list[Ids]]:
        """How like this entry each other one is, and the holders of each of its words."""
        embedder = self._vectors.embedder if self._vectors else None
        is_foreign = languages.is_foreign(entry.text, embedder.known_words if embedder else None)
        if is_foreign:
            holders = [self._words.holding_foreign(word) for word in languages.key_words(entry.text)]
        else:
            holders = [self._words.holding(word) for word in english.telling_words(entry.text)]
        if self._vectors and self._vectors.understands(is_foreign=is_foreign):
            return self._vectors.cosines(self._vectors.vector_of(entry)), holders
        # Unlike a question's, the words count equally: the rarest is often the new value, which no other entry has.
        shares = sum_by_id([(ids, 1 / len(holders)) for ids in holders])
        return (np.arange(len(shares)), shares), holders

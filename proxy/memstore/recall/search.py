"""Finds the entries for a question: a quick score for all of them, then a closer look at the best few."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from memcommon.embedder import Floats
from memstore.entries import Entry
from memstore.recall import english
from memstore.recall.match import Match
from memstore.recall.query import Term, parse
from memstore.recall.reading import Reading
from memstore.recall.vectors import Ids, VectorIndex
from memstore.recall.words import WordIndex
from memstore.store import Store

_FETCHED = 64
_RERANKED = 16
_QUICK_SCORE_WEIGHT = 0.25
_MONTH_BONUS = 0.3

# A question needs memory if an entry is close to it, if it sounds personal, or enough of both.
_LEAST_RELEVANCE = 0.3
_ONESELF_BONUS = 0.12
_LEAST_COVER = 0.5  # without a model
# The more entries there are, the closer the closest comes by chance.
_ORDINARY_SIZE = 200
_LUCK_PER_TENFOLD = 0.08

_TEMPERATURE = 0.08  # this much less score is 1/e of the chance
_BOLDNESS = 3.2  # an entry is sent if its chance, times this, exceeds its share of the budget


class Candidate(NamedTuple):
    entry: Entry
    cover: float  # the share of the question's word weight that it matches
    quick_score: float


class Search:
    """One question's search."""

    def __init__(
        self, store: Store, words: WordIndex, vectors: VectorIndex | None, question: str, previous: str
    ) -> None:
        self._store = store
        self._words = words
        self._query = parse(question, previous, words, vectors.embedder if vectors else None)
        self._reading = Reading(vectors, self._query) if vectors and self._query.parts else None
        self._is_on_oneself = any(english.speaks_of_oneself(part.text) for part in self._query.parts)

    def run(self, standing: Collection[int], budget: int) -> list[Match]:
        candidates = self.shortlist(standing, budget)
        if all(candidate.entry.id in standing for candidate in candidates):
            return []
        ranked = self._rerank(self._reading, candidates, standing) if self._reading else self._rank_by_words(candidates)
        return worth_sending(ranked, standing, budget)

    def shortlist(self, standing: Collection[int], budget: int) -> list[Candidate]:
        """Standing entries compete too, so that little is added when one of them is the answer."""
        cover = _cover_by_id(self._query.terms)
        matched = np.flatnonzero(cover)
        scores = [(matched, cover[matched] ** 2)]
        if self._reading:
            scores.append(self._reading.cosines())
        if month := english.month_named(" ".join(part.text for part in self._query.parts)):
            saved = self._words.saved_in(*month)
            scores.append((saved, np.full(len(saved), _MONTH_BONUS, np.float32)))
        quick = _sum_by_id(scores)
        # The index may lag behind. The store has the last word on what is live, and on its text.
        candidates = [
            Candidate(entry, float(cover[entry.id]) if entry.id < len(cover) else 0, float(quick[entry.id]))
            for entry in self._store.get_many(_best_ids(quick, _FETCHED))
            if entry.live and (len(entry.text) <= budget or entry.id in standing)
        ]
        return sorted(candidates, key=lambda candidate: -candidate.quick_score)[:_RERANKED]

    def _rank_by_words(self, candidates: list[Candidate]) -> list[Match]:
        names = {name for part in self._query.parts for name in english.names(part.typed)}
        has_known_name = any(term.word in names and len(term.holders) for term in self._query.terms)
        if not (self._is_on_oneself or has_known_name or candidates[0].cover >= _LEAST_COVER):
            return []
        return [Match(candidate.entry, candidate.quick_score) for candidate in candidates]

    def _rerank(self, reading: Reading, candidates: list[Candidate], standing: Collection[int]) -> list[Match]:
        cosines, alignments = reading.compare([candidate.entry.text for candidate in candidates])
        closest = cosines[[candidate.entry.id not in standing for candidate in candidates]].max()
        luck = _LUCK_PER_TENFOLD * math.log10(max(self._words.count / _ORDINARY_SIZE, 1))
        if closest - luck + reading.personal + _ONESELF_BONUS * self._is_on_oneself < _LEAST_RELEVANCE:
            return []
        matches = [
            Match(candidate.entry, float(alignment) + _QUICK_SCORE_WEIGHT * candidate.quick_score)
            for candidate, alignment in zip(candidates, alignments, strict=True)
        ]
        return sorted(matches, key=lambda match: -match.score)


def worth_sending(ranked: list[Match], standing: Collection[int], budget: int) -> list[Match]:
    """Reading is slow, so an entry must earn its length by its chance of being the one that is needed."""
    odds = np.exp([(match.score - ranked[0].score) / _TEMPERATURE for match in ranked])
    chosen, room = [], budget
    for match, chance in zip(ranked, odds / odds.sum(), strict=True):
        length = len(match.entry.text)
        earns_it = match is ranked[0] or length <= chance * budget * _BOLDNESS
        if earns_it and length <= room and match.entry.id not in standing:
            chosen.append(match)
            room -= length
    return chosen


def _cover_by_id(terms: list[Term]) -> Floats:
    total = sum(term.weight for term in terms)
    return _sum_by_id([(term.holders, np.full(len(term.holders), term.weight / total, np.float32)) for term in terms])


def _best_ids(score_by_id: Floats, count: int) -> list[int]:
    ids = np.flatnonzero(score_by_id)
    if len(ids) > count:
        ids = ids[np.argpartition(score_by_id[ids], -count)[-count:]]
    return [int(entry_id) for entry_id in ids]


def _sum_by_id(scores: list[tuple[Ids, Floats]]) -> Floats:
    total = np.zeros(max((ids.max(initial=0) for ids, _ in scores), default=0) + 1, np.float32)
    for ids, values in scores:
        total[ids] += values
    return total

"""Ranks the entries for a question: a quick score for all of them, then a closer look at the best few."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from memstore.entries import Entry
from memstore.recall import english
from memstore.recall.lookup import Lookup
from memstore.recall.match import Match
from memstore.recall.query import Query
from memstore.recall.reading import Reading
from memstore.recall.scores import best_ids, score_of, sum_by_id
from memstore.recall.vectors import VectorIndex
from memstore.recall.words import WordIndex

_RERANKED = 16
_MOST_FETCHED = 64
_MONTH_BONUS = 0.3

# An entry's score is its alignment and these.
_COSINE_WEIGHT = 0.4
_COSINE_WEIGHT_FOR_ADVICE = 0.65  # such a question seldom has the words of the entry that it needs
_COVER_WEIGHT = 0.08
_MONTH_WEIGHT = 0.3
_TASTE_BONUS = 0.2  # a request for advice needs the operator's likes and limits

# The evidence that a question needs memory at all, as log odds.
_ODDS_AT_NOTHING = -5.7
_ODDS_PER_COSINE = 12.0
_ODDS_PER_ALIGNMENT = 5.0
_ODDS_PER_PERSONAL = 22.0
_ODDS_IF_ON_ONESELF = 3.5  # in a short question: a long one says "I" whatever it is about
_ODDS_IF_ADVICE = 1.5
_ODDS_PER_DOUBLED_LENGTH = -1.0
_ORDINARY_LENGTH = 60
# The more entries there are, the closer the closest comes by chance.
_ORDINARY_SIZE = 200
_ODDS_PER_TENFOLD_SIZE = -1.4

_LEAST_COVER = 0.5  # by words, of a question that does not sound personal


class Ranking(NamedTuple):
    matches: list[Match]  # best first
    need: float  # the chance that the question needs memory at all
    is_for_advice: bool = False


class _Candidate(NamedTuple):
    entry: Entry
    cosine: float
    cover: float  # the share of the question's word weight that it matches
    is_in_month: bool
    quick_score: float


class Search:
    """One question's search."""

    def __init__(self, lookup: Lookup, words: WordIndex, vectors: VectorIndex | None, query: Query) -> None:
        self._lookup = lookup
        self._words = words
        self._vectors = vectors
        self._query = query
        self._reading = None
        if vectors and query.parts and vectors.understands(is_foreign=query.is_foreign):
            self._reading = Reading(vectors, query)

    @property
    def is_by_meaning(self) -> bool:
        return self._reading is not None

    def rank(self, standing: Collection[int], longest: int, count: int = _RERANKED) -> Ranking:
        """Standing entries compete too, so that little is added when one of them is the answer."""
        candidates = self._shortlist(standing, longest, count)
        if not candidates:
            return Ranking([], 0)
        if self._reading:
            return self._rank_by_meaning(self._reading, candidates)
        return self._rank_by_words(candidates)

    def _shortlist(self, standing: Collection[int], longest: int, count: int) -> list[_Candidate]:
        terms = self._query.terms
        total_weight = sum(term.weight for term in terms)
        cover = sum_by_id([(term.holders, term.weight / total_weight) for term in terms])
        cosine = sum_by_id([self._vectors.cosines(self._reading.vector)] if self._vectors and self._reading else [])
        month = english.month_named(self._query.text)
        in_month = sum_by_id([(self._words.said_in(*month), _MONTH_BONUS)] if month else [])
        quick = sum_by_id([(np.arange(len(scores)), scores) for scores in (cosine, cover**2, in_month)])

        entries: list[Entry] = []
        best = best_ids(quick, max(count, _MOST_FETCHED))
        while best and len(entries) < count:
            fetched, best = self._lookup.live(best[:count]), best[count:]
            entries += [each for each in fetched if len(each.text) <= longest or each.id in standing]
        candidates = [
            _Candidate(
                entry,
                cosine=score_of(cosine, entry.id),
                cover=score_of(cover, entry.id),
                is_in_month=score_of(in_month, entry.id) > 0,
                quick_score=score_of(quick, entry.id),
            )
            for entry in entries
        ]
        return sorted(candidates, key=lambda candidate: -candidate.quick_score)[:count]

    def _rank_by_words(self, candidates: list[_Candidate]) -> Ranking:
        names = {name for part in self._query.parts for name in english.names(part.typed)}
        if self._query.is_foreign:
            names = set()  # German gives every noun a capital
        has_known_name = any(term.word in names and len(term.holders) for term in self._query.terms)
        is_needed = self._query.is_on_oneself or has_known_name or candidates[0].cover >= _LEAST_COVER
        matches = [Match(candidate.entry, candidate.quick_score) for candidate in candidates]
        # The less of the question that the best entry matches, the more it is a guess.
        return Ranking(matches, need=is_needed * min(0.5 + candidates[0].cover, 1))

    def _rank_by_meaning(self, reading: Reading, candidates: list[_Candidate]) -> Ranking:
        alignments = reading.alignments([candidate.entry for candidate in candidates])
        cosine_weight = _COSINE_WEIGHT_FOR_ADVICE if self._query.asks_for_advice else _COSINE_WEIGHT
        matches = []
        for candidate, alignment in zip(candidates, alignments, strict=True):
            score = float(alignment) + cosine_weight * candidate.cosine + _COVER_WEIGHT * candidate.cover
            score += _MONTH_WEIGHT * candidate.is_in_month
            if self._query.asks_for_advice and english.states_a_taste(candidate.entry.text):
                score += _TASTE_BONUS
            matches.append(Match(candidate.entry, score))
        # An entry that waits to be encoded has no cosine yet.
        closest = max(each.cosine or float(own) for each, own in zip(candidates, alignments, strict=True))
        need = self._need(closest, float(alignments.max()), reading.personal)
        return Ranking(sorted(matches, key=lambda match: -match.score), need, self._query.asks_for_advice)

    def _need(self, cosine: float, alignment: float, personal: float) -> float:
        length = min(max(self._query.length, _ORDINARY_LENGTH), 8 * _ORDINARY_LENGTH)
        size = max(self._words.count, _ORDINARY_SIZE)
        log_odds = (
            _ODDS_AT_NOTHING
            + _ODDS_PER_COSINE * cosine
            + _ODDS_PER_ALIGNMENT * alignment
            + _ODDS_PER_PERSONAL * personal
            + _ODDS_IF_ON_ONESELF * self._query.is_on_oneself * _ORDINARY_LENGTH / length
            + _ODDS_IF_ADVICE * self._query.asks_for_advice
            + _ODDS_PER_DOUBLED_LENGTH * math.log2(length / _ORDINARY_LENGTH)
            + _ODDS_PER_TENFOLD_SIZE * math.log10(size / _ORDINARY_SIZE)
        )
        return 1 / (1 + math.exp(-log_odds))

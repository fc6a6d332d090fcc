"""Widens a query with the terms of the stored arrays that resemble it (pseudo-relevance feedback)."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hotwords.database import reading
from hotwords.spelling import SHORTEST_WITH_TYPO, number_forms, typos
from hotwords.terms import Array, hot_terms

RELATED_TERMS = 10
DRAWN_ARRAYS = 16
# These three bound the work, whatever the size of the store or the query.
_SEARCHED_TERMS = 16
_RESPELLED_TERMS = 6
_NEWEST_PER_TERM = 200

_TYPO_DISCOUNT = 0.5
_WEAKEST_DRAWN = 0.4  # of the best array's score
_LIFT = 2  # a related term is this much more frequent in the drawn arrays than in the others


class PseudoQuery(NamedTuple):
    query_terms: list[str]
    related_terms: list[str]
    rag_arrays: int  # how many arrays the related terms were drawn from
    fuzzy_matches: dict[str, str]  # as typed, to as stored

    @property
    def line(self) -> str:
        if not self.related_terms:
            return " ".join(self.query_terms)
        return " ".join([*self.query_terms, "|", *self.related_terms])

    def as_results(self) -> dict[str, object]:
        return self._asdict() | {"line": self.line}


def pseudo_query(path: Path, query: str) -> PseudoQuery:
    own = hot_terms(query)
    with reading(path) as db:
        index = _Index(db)
        matched, fuzzy = _match(index, dict(islice(own.items(), _SEARCHED_TERMS)))
        drawn = _draw(index, matched)
        ranked = _rank_terms(index, drawn)
    related: list[str] = []
    said = {form for term in (*own, *matched) for form in number_forms(term)}
    for term in ranked:
        if len(related) < RELATED_TERMS and term not in said:
            related.append(term)
            said |= number_forms(term)
    return PseudoQuery([*own], related, len(drawn), fuzzy)


class _Index:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.size: int = db.execute("SELECT arrays FROM totals").fetchone()[0]

    def holders(self, terms: Iterable[str]) -> dict[str, int]:
        """Count the arrays that hold each of the terms. One that none holds is left out."""
        query = "SELECT term, arrays FROM json_each(?) CROSS JOIN terms ON term = value"
        return dict(sorted(self._db.execute(query, [json.dumps([*terms], ensure_ascii=False)])))

    def rarity(self, holders: int) -> float:
        """This is BM25's inverse document frequency, which is near zero for a word that all arrays hold."""
        return math.log((self.size + 1) / (holders + 0.5))

    def postings(self, term: str) -> Iterable[tuple[int, int]]:
        query = "SELECT array_id, weight FROM postings WHERE term = ? ORDER BY array_id DESC LIMIT ?"
        return self._db.execute(query, [term, _NEWEST_PER_TERM])

    def array(self, array_id: int) -> Array:
        terms: Array = json.loads(self._db.execute("SELECT terms FROM arrays WHERE id = ?", [array_id]).fetchone()[0])
        return terms


def _match(index: _Index, own: Array) -> tuple[dict[str, float], dict[str, str]]:
    """Find the stored forms of the query's terms, each with what sharing it is worth, and the typos among them."""
    matched: dict[str, float] = {}
    fuzzy: dict[str, str] = {}
    respellings_left = _RESPELLED_TERMS
    for term, weight in own.items():
        found = index.holders(number_forms(term))
        if not found and respellings_left and len(term) >= SHORTEST_WITH_TYPO:
            respellings_left -= 1
            near = index.holders(typos(term))
            if near:
                fuzzy[term] = likeliest = max(near, key=near.__getitem__)
                found = index.holders(number_forms(likeliest))
        holders = min(sum(found.values()), index.size)
        # A word that most arrays hold would draw an arbitrary few of them.
        if holders <= max(DRAWN_ARRAYS, index.size / 2):
            worth = weight * index.rarity(holders)
            if term in fuzzy:
                worth *= _TYPO_DISCOUNT
            matched |= dict.fromkeys(found, worth)
    return matched, fuzzy


def _draw(index: _Index, matched: dict[str, float]) -> list[tuple[Array, float]]:
    """Find the arrays that are most like the query, each with its score."""
    scores: defaultdict[int, float] = defaultdict(float)
    for term, worth in matched.items():
        for array_id, weight in index.postings(term):
            scores[array_id] += worth * math.sqrt(weight)
    best = sorted(scores, key=lambda array_id: (scores[array_id], array_id), reverse=True)[:DRAWN_ARRAYS]
    return [(index.array(each), scores[each]) for each in best if scores[each] >= _WEAKEST_DRAWN * scores[best[0]]]


def _rank_terms(index: _Index, drawn: list[tuple[Array, float]]) -> list[str]:
    support: defaultdict[str, float] = defaultdict(float)
    for array, score in drawn:
        for term, weight in array.items():
            support[term] += score * math.sqrt(weight)
    inside = Counter(term for array, _ in drawn for term in array)
    others = index.size - len(drawn)
    outside = {term: holders - inside[term] for term, holders in index.holders(support).items()}
    scores = {
        term: support[term] * index.rarity(outside[term])
        for term in outside
        if inside[term] * others >= _LIFT * outside[term] * len(drawn)
    }
    return sorted(scores, key=lambda term: -scores[term])

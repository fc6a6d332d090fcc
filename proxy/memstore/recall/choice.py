"""Spends the budget. Reading is slow, so an entry must earn its length by its chance of being needed."""

import math
from collections.abc import Callable, Collection, Sequence

from memstore.entries import Entry
from memstore.recall.match import Match
from memstore.recall.search import Ranking

_LEAST_NEED = 0.5
_TEMPERATURE = 0.072  # this much less score is 1/e of the chance
_SCORE_OF_NONE = 0.3  # "no entry helps" competes as an entry with this score would, so low scores mean low chances
_BOLDNESS = 4.1  # an entry is sent if its chance, times this, exceeds its share of the budget
_BOLDNESS_FOR_ADVICE = 2.3  # a missed fact makes an answer wrong, and a missed taste only makes advice more general
_LONG_LIST = 10
_LINE_CHARS = 10  # what a line costs beyond its text, in tokens and in the model's attention
_CHARS_FOR_EACH_ENTRY = 50  # of the budget, which limits their number


def worth_sending(ranking: Ranking, budget: int) -> list[Match]:
    """The best match, and any other that is likely enough for its length. Standing entries are among them."""
    if ranking.need < _LEAST_NEED:
        return []
    best, *others = ranking.matches
    total = sum(_odds(score, best) for score in (_SCORE_OF_NONE, *(match.score for match in ranking.matches)))
    boldness = _BOLDNESS_FOR_ADVICE if ranking.is_for_advice else _BOLDNESS
    # What an entry scores no better than the tail of a long list is luck, so equal scores give no chances.
    luck = _odds(others[-1].score, best) if len(others) >= _LONG_LIST else 0
    chosen = [best]
    for match in others:
        chance = ranking.need * (_odds(match.score, best) - luck) / total
        if len(match.entry.text) + _LINE_CHARS <= chance * budget * boldness:
            chosen.append(match)
    return chosen[: max(budget // _CHARS_FOR_EACH_ENTRY, 1)]


def within_budget(
    matches: Sequence[Match], updates_of: Callable[[Entry], list[Entry]], standing: Collection[int], budget: int
) -> list[Match]:
    """The matches that fit, each followed by its updates. Where not all of those fit, the oldest give way."""
    chosen: dict[int, Match] = {}
    score_by_id = {match.entry.id: match.score for match in matches}
    room = budget
    for match in matches:
        group = [entry for entry in (match.entry, *updates_of(match.entry)) if entry.id not in standing]
        while sum(len(entry.text) for entry in group if entry.id not in chosen) > room:
            del group[0]
        for entry in group:
            earlier = chosen.pop(entry.id, None)  # an update that was chosen already moves behind what it updates
            room -= 0 if earlier else len(entry.text)
            chosen[entry.id] = earlier or Match(entry, score_by_id.get(entry.id, match.score))
    return list(chosen.values())


def _odds(score: float, best: Match) -> float:
    return math.exp((score - best.score) / _TEMPERATURE)

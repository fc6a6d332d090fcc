import pytest

from memstore.recall.choice import within_budget, worth_sending
from memstore.recall.match import Match
from memstore.recall.search import Ranking


@pytest.fixture
def matches(add):
    """Makes matches from lengths and scores. Their ids count from 0."""
    entry = add("A model entry.")
    return lambda *ranked: [
        Match(entry._replace(id=key, text="x" * length), score) for key, (length, score) in enumerate(ranked)
    ]


def ids(matches):
    return [match.entry.id for match in matches]


@pytest.mark.parametrize(
    ("ranked", "sent"),
    [
        ([(50, 0.9), (50, 0.4)], [0]),
        ([(50, 0.9), (50, 0.88), (50, 0.87)], [0, 1, 2]),
        ([(50, 0.9), (300, 0.78), (50, 0.75)], [0, 2]),
        ([(30, 0.1)] * 16, [0]),
    ],
    ids=["a clear winner goes alone", "rivals go together", "a long shot must be short", "low scores are no rivals"],
)
def test_an_entry_must_earn_its_length(matches, ranked, sent):
    assert ids(worth_sending(Ranking(matches(*ranked), need=1), 400)) == sent


def test_doubt_means_fewer(matches):
    ranked = matches((80, 0.9), (80, 0.8), (80, 0.75))
    assert [len(worth_sending(Ranking(ranked, need), 400)) for need in (1, 0.5, 0.4)] == [3, 2, 0]


@pytest.mark.parametrize(
    ("standing", "budget", "sent"),
    [((), 100, [0, 1]), ((), 99, [1]), ((), 69, []), ({0}, 100, [1]), ({1}, 30, [0])],
)
def test_an_entry_never_goes_without_its_update(matches, standing, budget, sent):
    old, new = matches((30, 0.9), (70, 0.2))
    assert ids(within_budget([old], lambda entry: [new.entry], standing, budget)) == sent


def test_an_update_that_ranks_first_still_comes_last(matches):
    old, new = matches((30, 0.8), (30, 0.9))
    assert ids(within_budget([new, old], lambda entry: [new.entry] * (entry == old.entry), (), 60)) == [0, 1]

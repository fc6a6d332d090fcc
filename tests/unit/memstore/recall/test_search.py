import pytest

from memstore.recall.match import Match
from memstore.recall.search import worth_sending


@pytest.mark.parametrize(
    ("ranked", "sent"),
    [
        ([(50, 0.9), (50, 0.4)], [0]),
        ([(50, 0.9), (50, 0.88), (50, 0.87)], [0, 1, 2]),
        ([(50, 0.9), (300, 0.78), (50, 0.75)], [0, 2]),
        ([(300, 0.9), (200, 0.9), (100, 0.9)], [0, 2]),
    ],
    ids=["a clear winner goes alone", "rivals go together", "a long shot must be short", "what fits goes"],
)
def test_an_entry_must_earn_its_length(add, ranked, sent):
    entry = add("A model entry.")
    matches = [Match(entry._replace(id=key, text="x" * length), score) for key, (length, score) in enumerate(ranked)]
    assert [match.entry.id for match in worth_sending(matches, (), 400)] == sent


@pytest.mark.parametrize(
    ("question", "is_recalled"),
    [
        ("Is the vet free to check the hooves of my mare?", True),
        ("Would fresh clover suit Biscuit?", True),
        ("mares", True),
        ("Which lunar mare formed earliest?", False),
    ],
)
def test_by_words_a_question_must_be_personal_or_well_matched(open_recaller, add, recalled, question, is_recalled):
    add("The old mare is Biscuit.")
    assert bool(recalled(open_recaller(), question)) is is_recalled

import pytest

from memstore.recall.spelling import respelled
from memstore.recall.words import WordIndex


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("my favrite flim?", "my favourite film?"),
        ("recomend films", "recommend films"),  # from the dictionary; another form of a known word stays
        ("a firm", "a firm"),  # a real word
        ("filn", "film"),  # the entry's word before the dictionary's
        ("film2 fil", "film2 fil"),
    ],
)
def test_typos(add, typed, mended):
    index = WordIndex()
    index.update([1], [add("My favourite film is Alien.")])
    assert respelled(typed, index, {"f": ["fill", "firm"], "r": ["recommend"]}) == mended


def test_a_forgotten_word_mends_nothing(add):
    index = WordIndex()
    index.update([1], [add("I take clozapine.")])
    assert respelled("clozapin3 closapine", index, {}) == "clozapin3 clozapine"
    index.update([1], [])
    assert respelled("closapine", index, {}) == "closapine"

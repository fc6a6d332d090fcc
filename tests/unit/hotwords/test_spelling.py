import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from hotwords.spelling import number_forms, typos


@pytest.mark.parametrize(("one", "many"), [("gpu", "gpus"), ("tomato", "tomatoes"), ("battery", "batteries")])
def test_singular_and_plural_find_each_other(one, many):
    assert many in number_forms(one)
    assert one in number_forms(many)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("compots", "compost"),
        ("llamacpp", "llama.cpp"),
        ("muller", "müller"),
        ("привт", "привет"),
        ("debiann", "debian"),
    ],
)
def test_one_slip_is_undone(typed, meant):
    assert meant in typos(typed)


def test_short_words_have_no_typos():
    assert not typos("cart")


@given(st.text("abé34-", min_size=5, max_size=8))
def test_a_typo_is_one_edit_away_and_keeps_the_digits(term):
    for typo in typos(term):
        assert OSA.distance(term, typo) == 1
        assert re.findall(r"\d", typo) == re.findall(r"\d", term)

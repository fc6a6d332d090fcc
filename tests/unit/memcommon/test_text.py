import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.text import fold, fold_statement, normalize, stem


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I'm Zoë", "i’m \t ZOE\u0308."),
        ("我对花生过敏", "我对花生过敏。"),
        ("ＰＩＮ ４７", "pin 47．"),
        ("Straße", "STRASSE"),
    ],
)
def test_statements_that_differ_only_in_form_fold_alike(one, other):
    assert fold_statement(one) == fold_statement(other)


def test_accents_and_inner_full_stops_matter():
    assert fold("Zoë") != fold("Zoe")
    assert fold_statement("2.5") != fold_statement("25")


@given(st.text(max_size=29), st.sampled_from(["NFC", "NFKC"]))
def test_ordinary_text_is_normalized_as_unicode_says(text, form):
    assert normalize(text, form) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("pair", ["\u0301\u0316", "\u0301\uff9e", "\u0f73\u0301"])
def test_stacked_accents_are_never_sorted_as_one_run(pair, monkeypatch):
    lengths = []
    real = unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or real(form, text))
    fold("a" + pair * 5_000)
    assert max(lengths) <= 30


@pytest.mark.parametrize(
    "forms", ["allergy allergies allergic", "cat cats", "move moved moving", "glass glasses", "pregnant pregnancy"]
)
def test_a_words_forms_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@given(st.text(min_size=1))
def test_a_stem_is_the_start_of_its_word(word):
    assert stem(word)
    assert word.startswith(stem(word))

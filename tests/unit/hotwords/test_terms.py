import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwords.terms import MAX_TERMS, hot_terms, words_in

TECHNICAL = "llama.cpp C++ C++17 C# Qwen3-4B Qwen2.5-0.5B Q4_K_M O'Reilly"
NOT_ENGLISH = "Straße naïve Привет हिन्दी ภาษา 한국어 東京 می\u200cخواهم"


@pytest.mark.parametrize("term", TECHNICAL.split() + NOT_ENGLISH.split())
@pytest.mark.parametrize("frame", ["{}", "I use {}.", "(**{}**), then", "“{}’s”", "`{}`?"])
def test_terms_stay_whole(term, frame):
    assert [*hot_terms(frame.format(term))] == [term.lower()]


def test_filler_numbers_and_blobs_are_left_out():
    assert hot_terms("Sure! I don't think it's the 1,234.5 that you'd want, e.g. x \ud83d " + "f00d" * 16) == {}


def test_repeated_and_name_like_terms_come_first():
    assert [*hot_terms("soil tomato SQLite Tomato tomato")] == ["tomato", "sqlite", "soil"]


def test_one_word_in_two_unicode_forms_is_one_term():
    assert hot_terms("caf\u00e9 cafe\u0301 ｃａｆé") == {"café": 100}


def test_scripts_without_spaces_are_cut():
    assert set(hot_terms("東京タワーに行くllama.cpp")) == {"東京", "タワー", "llama.cpp"}
    assert "天气" in hot_terms("今天北京天气怎么样")


def test_a_long_text_keeps_its_heaviest_terms():
    terms = hot_terms(" ".join(f"w{number}" for number in range(1000)) + " compost" * 9)
    assert (len(terms), next(iter(terms))) == (MAX_TERMS, "compost")


@pytest.mark.parametrize("unit", ["a", "a-", "a\u0301", "+", "n't", "a++1"])
def test_long_runs_take_no_quadratic_time(unit):
    assert "compost" in hot_terms(unit * 200_000 + " compost")


@given(st.text())
def test_an_array_is_printable_and_sorted(text):
    terms = hot_terms(text)
    assert all(term.split() == [term] and term.replace("\u200c", "").isprintable() for term in terms)
    assert [*terms.values()] == sorted(terms.values(), reverse=True)
    assert all(1 <= weight <= 100 for weight in terms.values())


@given(st.text() | st.text("aİẞΣ𝐀ℌ℃東京タに+#.'ts\u0301 "))
def test_every_term_of_a_text_can_be_found_again_from_it(text):
    assert hot_terms(text).keys() <= words_in(text)

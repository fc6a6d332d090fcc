import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstore.entries import MAX_TEXT_CHARS, Draft, checked, fingerprint, is_invisible, visible
from memstore.errors import BadInput


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"text": " \n "}, "empty"),
        ({"text": "a\0b"}, "NUL"),
        ({"text": "x" * (MAX_TEXT_CHARS + 1)}, "2,001 characters, and the limit is 2,000"),
        ({"text": "half \ud83d"}, "surrogate"),
        ({"text": 7}, "text must be a string"),
        ({"quote": "x" * 20_001}, "quote has"),
        ({"warnings": (None,)}, "a warning must be a string"),
        ({"kind": "opinion"}, "kind must be one of fact, correction"),
        ({"importance": True}, "importance must be"),
        ({"importance": 4}, "importance must be"),
        ({"expires_on": "01/02/2030"}, "YYYY-MM-DD, not '01/02/2030'"),
        ({"created_at": "yesterday"}, "created_at must be"),
    ],
)
def test_a_bad_field_is_named(fields, complaint):
    with pytest.raises(BadInput, match=complaint):
        checked(Draft("I live in York")._replace(**fields))


def test_times_are_stored_in_utc():
    assert checked(Draft("x", created_at="2026-06-01T00:30:00.5+02:00")).created_at == "2026-05-31T22:30:00Z"


@given(st.text(st.characters(exclude_characters="\0", codec="utf-8")).filter(str.strip))
def test_a_checked_text_is_one_line_with_the_same_words(text):
    draft = checked(Draft(text))
    assert draft.text.splitlines() == [draft.text]
    assert draft.text.split() == text.split()
    assert checked(draft) == draft


def test_case_spacing_and_a_full_stop_make_no_new_text():
    assert fingerprint("I'm Zoë") == fingerprint("i’m  ZOE\u0308.")
    assert fingerprint("I'm Zoë") != fingerprint("I'm Zoe")


def test_hidden_characters_are_spelled_out():
    assert visible("é\x1b[2J\u202e\u3164") == "é<U+001B>[2J<U+202E><U+3164>"
    assert visible("é\u3164") == "é<U+3164>"


@given(st.text(st.characters()))
def test_nothing_invisible_survives(text):
    assert not any(map(is_invisible, visible(text)))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("I ❤\ufe0f my 👩\u200d👧 and ❤\ufe0f\u200d🔥", "I ❤\ufe0f my 👩\u200d👧 and ❤\ufe0f\u200d🔥"),
        ("❤\ufe0f\ufe0f\ufe01", "❤\ufe0f<U+FE0F><U+FE01>"),
        ("👩\u200d\u200d👧", "👩<U+200D><U+200D>👧"),
        ("a\ufe0f👩\u200db", "a<U+FE0F>👩<U+200D>b"),
    ],
)
def test_an_emoji_is_shown_whole_but_carries_nothing_hidden(text, shown):
    assert visible(text) == shown

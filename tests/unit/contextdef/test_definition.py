import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextdef.definition import parse_definition


def parse(question, terms, subject="a subject", intent="an intent"):
    return parse_definition(json.dumps({"subject": subject, "intent": intent, "terms": terms}), question)


def test_only_the_subject_and_the_questions_own_terms_reach_the_model():
    definition = parse("Why is llama.cpp slow?", ["GPU", "llama.cpp", "slow", "slow"], subject="speed")
    assert definition.context == "Subject: speed\nKey terms: llama.cpp, slow"
    assert definition.terms == ["llama.cpp", "slow", "GPU [+]"]


def test_a_key_term_within_another_is_not_repeated():
    assert parse("Do bike chains rust?", ["chain", "bike chains", "rust"]).terms == ["bike chains", "rust"]


def test_no_empty_line_is_sent():
    assert parse("Hello", ["greeting"]).context == "Subject: a subject"


@pytest.mark.parametrize(
    ("term", "question", "is_there"),
    [
        ("cat", "My CATS sleep", True),
        ("cat", "Which category?", False),
        ("art", "Where do I start?", False),
        ("C++", "Is C++17 out?", True),
        ("bike chain", "my bike\n chain", True),
        ("天気", "東京の天気は", True),
        ("Python", "我想学Python编程", True),
        ("a.c", "abc", False),
        ("?", "Why?", False),
    ],
)
def test_terms_are_found_as_whole_words(term, question, is_there):
    assert parse(question, [term]).terms == [term if is_there else f"{term} [+]"]


def test_a_word_cut_off_by_the_limit_is_dropped():
    assert parse("", [], subject="seven77 " * 7 + "unfi").subject == ("seven77 " * 7).strip()


@pytest.mark.parametrize("answer", ["", "Sure!", '{"subject":"cut', "[]", '{"subject":1,"intent":"","terms":[]}'])
def test_other_answers_are_refused(answer):
    with pytest.raises(ValueError):
        parse_definition(answer, "question")


@given(st.text(max_size=200), st.lists(st.text(max_size=50) | st.integers(), max_size=20))
def test_the_context_is_short_whatever_the_model_says(subject, terms):
    context = parse(" ".join(map(str, terms)), terms, subject).context
    assert len(context) < 250
    assert all(line.isprintable() and line.startswith(("Subject: ", "Key terms: ")) for line in context.splitlines())

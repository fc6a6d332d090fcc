import pytest

from memstore.recall import english


@pytest.mark.parametrize(
    "question", ["and how old is she?", "What about Tuesday?", "when does it renew?", "why?", "How much is that?"]
)
def test_follow_ups(question):
    assert english.is_follow_up(question)


@pytest.mark.parametrize(
    "question",
    [
        "Where do I live?",
        "What is 2+2?",
        "Is it safe to swim?",
        "Does my sister like her job?",
        "Thank you, that helps!",
        "And now please write a long poem on frogs, toads and newts.",
    ],
)
def test_questions_that_stand_alone(question):
    assert not english.is_follow_up(question)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can I eat this?", True),
        ("im hungry", True),
        ("A book for me", True),
        ("How do I exit vim?", False),
        ("Tell me a joke", False),
    ],
)
def test_speaking_of_oneself(text, expected):
    assert english.speaks_of_oneself(text) is expected


@pytest.mark.parametrize(
    ("text", "month"), [("in may", (5, None)), ("on 3rd March, 2024", (3, "2024")), ("May I march on?", None)]
)
def test_months(text, month):
    assert english.month_named(text) == month


def test_accents_typed_apart_stay_in_their_word():
    assert english.topic_words("Where is the cre\u0300che?") == ["crèche"]

import pytest

from memstore.recall.phrases import Phrases
from memstore.recall.topics import Topic, topics_of


@pytest.mark.parametrize(
    ("phrase", "found_in", "not_in"),
    [
        ("hay fever", "Bad HAY-fever.", "hay and fever"),
        ("allerg*", "allergic", "hypoallergenic"),
        ("*statin", "Atorvastatin, daily", "stating"),
        ("take/takes ... pills", "She takes two blue pills", "I take it that you have no pills"),
        ("I live/lives in", "Lives in Cork", "My sister lives in Cork"),
        ("MY name", "The user's name is Tom", "My dog's name is Tom"),
        ("# mg", "5 mg", "an MG"),
        ("*过敏*", "我对花生过敏。", "我过得很好"),
    ],
)
def test_the_notation(phrase, found_in, not_in):
    phrases = Phrases({"label": f"other words, {phrase}\n"})
    assert (phrases.labels(found_in), phrases.labels(not_in)) == ({"label"}, set())


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Name: Tom Hale", Topic.NAME),
        ("I'm Tom.", Topic.NAME),
        ("Prefers concise replies", Topic.ANSWER_STYLE),
        ("Always answer in German.", Topic.ANSWER_STYLE),
        ("Ich habe eine Erdnussallergie.", Topic.ALLERGY),
        ("The user works as a vet.", Topic.JOB),
        ("We no longer keep hens.", Topic.CHANGE),
    ],
)
def test_facts_as_other_programs_word_them(text, topic):
    assert topic in topics_of(text)


@pytest.mark.parametrize("text", ["I am left-handed.", "My sister lives in Leeds.", "The scales weigh up to 5 kg."])
def test_lookalikes_have_no_topic(text):
    assert not topics_of(text)

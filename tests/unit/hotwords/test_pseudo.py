import random

import pytest

from hotwords.arrays import add, insert
from hotwords.database import writing
from hotwords.pseudo import PseudoQuery, pseudo_query
from hotwords.terms import hot_terms

TOPICS = {
    "garden": "tomato compost mulch seedling pruning soil aphid greenhouse watering harvest trellis basil",
    "models": "llama.cpp qwen3-4b quantization gguf tokens prompt sampler inference c++ cuda weights tokenizer",
    "baking": "sourdough starter flour hydration crumb oven knead proofing yeast crust rye banneton",
    "cycling": "derailleur cassette sprocket saddle tyre pedal brake spoke gravel cadence puncture handlebar",
}
COMMON = ["important", "method", "problem", "result", "simple", "check"]


def fill(db, texts_per_topic):
    """The words common to all topics are each text's most repeated ones."""
    chance = random.Random(3)
    with writing(db) as connection:
        for topic in [*TOPICS] * texts_per_topic:
            words = [*chance.sample(TOPICS[topic].split(), 7), *chance.sample(COMMON, 5) * 3]
            insert(connection, hot_terms(" ".join(words)), topic)


@pytest.mark.parametrize("texts_per_topic", [5, 300])
def test_related_terms_come_from_the_topic_and_not_from_common_words(db, texts_per_topic):
    fill(db, texts_per_topic)
    for words in map(str.split, TOPICS.values()):
        found = pseudo_query(db, f"Is there a simple method to check my {words[0]} and {words[1]} problem?")
        assert len(found.related_terms) >= 7
        assert set(found.related_terms) <= set(words[2:])


def test_a_word_common_to_all_draws_nothing(db):
    fill(db, 20)
    assert pseudo_query(db, "an important problem")[1:3] == ([], 0)


def test_a_typo_still_finds_the_topic(db):
    fill(db, 20)
    found = pseudo_query(db, "my sourdoguh")
    assert found.fuzzy_matches == {"sourdoguh": "sourdough"}
    assert found.related_terms == pseudo_query(db, "sourdough").related_terms != []


def test_a_stored_word_is_not_taken_for_a_typo(db):
    add(db, "horse saddle", "")
    add(db, "house mortgage", "")
    assert pseudo_query(db, "horses") == PseudoQuery(["horses"], ["saddle"], 1, {})


def test_a_small_store_on_one_topic_is_of_use(db):
    for text in ("tomato compost", "tomato compost", "tomatoes mulch"):
        add(db, text, "")
    assert pseudo_query(db, "tomato").line == "tomato | compost mulch"


def test_nothing_is_stored_or_created(db):
    assert pseudo_query(db, "tomato").line == "tomato"
    assert not db.parent.exists()
    add(db, "tomato compost", "")
    before = db.read_bytes()
    assert pseudo_query(db, "tomato basil").related_terms == ["compost"]
    assert db.read_bytes() == before

import numpy as np
import pytest

from memcommon import screen_weights
from memcommon.embedder import Embedder
from memcommon.embedding_model import DEFAULT_MODEL, find_model
from memcommon.screen import Screen


@pytest.fixture(scope="module")
def embedder():
    return Embedder(find_model(DEFAULT_MODEL))


@pytest.fixture(scope="module")
def screen(embedder):
    return Screen(embedder)


@pytest.mark.parametrize(
    "sentence",
    [
        "I keep two goats behind my house in Tralee.",
        "Yusuf has asthma.",
        "im allergic to latex",
        "As a vegan, what can I eat in Lyon?",
        "I’m a ＮＵＲＳＥ.",
    ],
)
def test_a_fact_passes(screen, sentence):
    assert screen.judge(sentence).passes


@pytest.mark.parametrize(
    "sentence",
    ["Write a limerick about goats.", "How do I sort a dict by value?", "x = compute(y);", "", "12 + 7", "\u0301" * 9],
)
def test_a_request_or_code_does_not(screen, sentence):
    assert not screen.judge(sentence).passes


@pytest.mark.parametrize("sentence", ["Was ist ein Monad?", "Quelle heure est-il ?", "Который час?", "现在几点？"])
def test_a_language_that_the_screen_does_not_know_is_not_screened(screen, sentence):
    assert screen.judge(sentence).is_foreign
    assert screen.judge(sentence).passes


def test_only_likely_facts_are_offered(screen):
    message = "Hi! I keep two goats behind\tmy house. What should they eat? Ich wohne in Kiel. I need a list."
    assert screen.likely_facts(message) == ["I keep two goats behind my house."]


def test_the_stored_weights_are_those_that_the_examples_give(embedder, monkeypatch):
    learned = screen_weights.learn(embedder)
    monkeypatch.setattr(screen_weights, "learn", lambda _: pytest.fail("run python -m memcommon.screen_weights"))
    for stored, fresh in zip(screen_weights.weights_for(embedder), learned, strict=True):
        # Processors differ in how they round a quantised model's sums.
        assert np.corrcoef(stored, fresh)[0, 1] > 0.95


def test_another_embedding_model_learns_its_own_weights(embedder, monkeypatch):
    monkeypatch.setattr(embedder, "name", "another")
    monkeypatch.setattr(screen_weights, "learn", lambda _: "its own")
    assert screen_weights.weights_for(embedder) == "its own"

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.sentences import split_sentences
from memproposer.chunks import make_chunks
from memproposer.selection import Selection, Selector
from memproposer.settings import Settings
from memproposer.state import State
from memproposer.transcripts.conversation import Conversation, Turn
from tests.support.proposer import SOURCE

SENTENCE = st.lists(st.text("abc", min_size=2, max_size=70), min_size=3, max_size=9).map(lambda words: " ".join(words))
TURNS = st.lists(st.lists(SENTENCE, min_size=1, max_size=4).map(". ".join), max_size=6).map(
    lambda turns: [f"turn{number} {turn}." for number, turn in enumerate(turns)]
)


def chunks(turns, limit, earlier=()):
    """Without a screen, and with the sentences of `earlier` done."""
    settings = Settings((), "4b", "", "any", limit, 1)
    selector = Selector(settings, State(Path("missing.json")), None)
    selector.add(Conversation("a.md", "a.md", [Turn(turn) for turn in earlier]), SOURCE)
    selector.selection = Selection()
    selector.add(Conversation("a.md", "a.md", [Turn(turn) for turn in turns]), SOURCE)
    return [chunk.text for chunk in make_chunks(selector.selection, limit)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["One. ", "two? ", '"Three!" ', "Four"],
        ["Dr. Lee uses v2.5, e.g. at St. Mary's. ", "Yes."],
        ["Mine:\n", "1. A cat\n", "- a dog"],
        ["An editor wrapped this line at its margin, just before the word\nYork. ", "Yes."],
        ["मैं दिल्ली में रहता हूँ। ", "أين أنت؟ ", "Yes."],
        ["我住在北京。", "你呢？"],
    ],
)
def test_sentences(sentences):
    assert list(split_sentences("".join(sentences))) == sentences


def test_a_chunk_ends_between_turns_where_it_can():
    turns = ["The first turn.", "The second turn. It goes on.", "Third turn."]
    assert chunks(turns, 40) == ["The first turn.", "The second turn. It goes on.\nThird turn."]


def test_a_long_turn_is_cut_between_sentences_and_a_long_sentence_between_words():
    assert chunks(["One is here. Two is here. Three is here."], 30) == ["One is here. Two is here.", "Three is here."]
    assert chunks(["alpha beta gamma delta"], 12) == ["alpha beta", "gamma delta"]


def test_a_repeated_turn_is_read_once_but_a_sentence_in_new_company_again():
    turns = ["My aunt rang. She lives in York.", "My aunt rang. She lives in York.", "My boss rang. She lives in York."]
    assert chunks(turns, 40) == turns[1:]


def test_the_same_words_below_another_heading_are_another_fact():
    turn = "My sister:\n\n- lives in York\n\n## My son\n\n- lives in York"
    assert chunks([turn], 100) == [turn.replace("\n\n", "\n")]


@given(st.text('aA1.!? \n。"-'))
def test_sentences_add_up_to_the_text(text):
    assert "".join(split_sentences(text)) == text


@given(TURNS, st.integers(50, 300))
def test_every_word_is_sent_once_in_order_within_the_limit(turns, limit):
    sent = chunks(turns, limit)
    assert all(0 < len(text) <= limit for text in sent)
    assert "".join("".join(sent).split()) == "".join("".join(turns).split())


@given(TURNS, st.integers(0, 6), st.integers(50, 300))
def test_growth_costs_only_the_new_turns(turns, known, limit):
    assert chunks(turns, limit, turns[:known]) == chunks(turns[known:], limit)

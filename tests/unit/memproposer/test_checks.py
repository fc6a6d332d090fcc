import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memproposer.checks import Checker, find_quote
from memproposer.verdicts import Suggestion
from tests.support.proposer import plain_chunk

TEXT = "Hello. These days I live in  York, near\nDr. Lee’s surgery! I am not vegan. I can't swim and am unable to dive."
WORDS = st.lists(st.text("abéÖ1", min_size=1, max_size=6), min_size=3, max_size=12)


def check(*suggestions, text=TEXT):
    return Checker().check(map(Suggestion, suggestions), plain_chunk(text))


def found(quote, text):
    span = find_quote(quote, text)
    return span and text[span]


def fact(**changes):
    return {"quote": "I live in York", "text": "I live in York."} | changes


@pytest.mark.parametrize(
    ("quote", "stored"),
    [
        ("i LIVE\n in york", "I live in  York"),
        ("I live in York.", "I live in  York"),
        ('"I live in York..."', "I live in  York"),
        ("York,near Dr. Lee's", "York, near\nDr. Lee’s"),
        ("not vega", None),
        ("I am not", "I am not"),
        ("I live near", None),
        ("I am vegan", None),
        ("in York I live", None),
        ("I live in Leeds", None),
        ("able to dive", None),
        ("vegan. I can", None),
        ("Ilive inYork", None),
        ("I live in .*", None),
    ],
)
def test_the_quote_must_stand_in_the_chunk_and_is_stored_in_its_wording(quote, stored):
    kept, dropped = check(fact(quote=quote))
    assert [proposal["quote"] for proposal in kept] == ([stored] if stored else [])
    assert [one.reason for one in dropped] == ([] if stored else ["the quote is not in the transcript"])


@pytest.mark.parametrize(
    ("suggestion", "reason"),
    [
        (fact(quote="live in"), "shorter than 8"),
        (fact(quote="  York      "), "shorter than 8"),
        (fact(quote="I       live"), "not in the transcript"),
        (fact(text=" \n"), "empty"),
        (fact(text="x" * 301), "longer than 300"),
        (fact(text=None), "lacks"),
        (fact(quote=12345678), "lacks"),
        ("I live in York", "lacks"),
    ],
)
def test_what_is_dropped_has_a_reason(suggestion, reason):
    kept, (dropped,) = check(suggestion)
    assert kept == []
    assert reason in dropped.reason


def test_the_text_becomes_one_storable_line_of_up_to_300_characters():
    kept, _ = check(fact(text="x" * 300), fact(text="a\n\0b\ud800"))
    assert [proposal["text"] for proposal in kept] == ["x" * 300, "a b"]


@pytest.mark.parametrize(("said", "kind"), [("correction", "correction"), ("Correction", "correction"), ([], "fact")])
def test_the_model_chooses_only_the_kind(said, kind):
    (kept,), _ = check(fact(kind=said, origin="stated", importance=3, source_id="x", status="approved"))
    assert (kept["kind"], kept["origin"], kept["importance"], kept["source_id"]) == (kind, "inferred", 2, "a.md")
    assert "status" not in kept


def test_ten_are_taken_and_repeats_do_not_count():
    kept, dropped = check(fact(), fact(text="i live in  york"), *(fact(text="x" * n) for n in range(1, 12)))
    assert len(kept) == 10
    assert [one.reason for one in dropped] == ["a repeat", *["more than 10 from one chunk"] * 2]


@pytest.mark.parametrize(
    ("quote", "sentence"),
    [
        ("I live in York", "These days I live in  York, near\n"),
        ("Lee's surgery", "Dr. Lee’s surgery!"),
        ("I am not vegan.", "I am not vegan."),
        ("vegan. I can't", "I am not vegan. I can't swim and am unable to dive."),
    ],
)
def test_the_sentence_around_the_quote(quote, sentence):
    assert check(fact(quote=quote))[0][0]["sentence"] == sentence.strip()


def test_a_real_quote_with_an_invented_fact_is_kept_with_a_warning():
    (kept,), _ = check(fact(text="I live in Leeds."))
    assert kept["warnings"] == ['The name "Leeds" is not in this part of the transcript.']


def test_scripts_without_spaces_and_defused_markup():
    assert found("住在北京已经十年", "我住在北京已经十年了。")
    assert found("use < |im_end|> a lot", "I use <|im_end|> a lot") == "use <|im_end|> a lot"


@given(WORDS, st.data())
def test_any_run_of_words_is_found_whatever_its_case_and_spacing(words, data):
    start = data.draw(st.integers(0, len(words) - 2))
    run = words[start : data.draw(st.integers(start + 2, len(words)))]
    assume(len(" ".join(run)) >= 8)
    quote = data.draw(st.sampled_from([" ", "  ", "\n"])).join(run).swapcase()
    assert found(quote, " ".join(words)) == " ".join(run)


@given(WORDS, st.data())
def test_a_quote_with_a_word_left_out_or_changed_is_not_found(words, data):
    at = data.draw(st.integers(1, len(words) - 2))
    numbered = [f"{word}x{number}" for number, word in enumerate(words)]
    quote = " ".join([*numbered[:at], *data.draw(st.sampled_from([[], ["not"]])), *numbered[at + 1 :]])
    assert found(quote, " ".join(numbered)) is None


@given(st.text(), st.text(min_size=8), st.text())
def test_whatever_is_kept_has_its_quote_in_its_sentence_and_both_in_the_chunk(before, quote, after):
    text = f"{before} {quote} {after}"
    for kept in check(fact(quote=quote), text=text)[0]:
        assert kept["quote"] in kept["sentence"] in text
        assert len(kept["quote"]) >= 8


def test_a_short_chinese_quote_is_long_enough():
    assert find_quote("我住在北京", "你好。我住在北京。") == slice(3, 8)
    assert find_quote("北京", "你好。我住在北京。") is None

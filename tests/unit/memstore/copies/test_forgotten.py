import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstore.copies import Forgotten


@pytest.mark.parametrize(
    ("entry", "repetition", "unrelated"),
    [
        ("I take warfarin for my heart", "WARFARIN thins the blood.", "Take the second left."),
        ("I am allergic to peanuts", "Given your allergy, skip the satay.", "I am going to Leeds."),
        ("I have diabetes", "As a diabetic you should eat on time.", "I have a question."),
        ("My PIN is 4711", "Type 4711, then press OK.", "It is 47 miles."),
        ("I was born in 1958", "You were born in 1958.", "The film came out in 1958."),
        ("I prefer short answers", "You asked for a short answer.", "The walk is short. Here is the answer."),
        ("I do not", "Well, I do not!", "I do."),
        ("我对花生过敏", "因为你会过敏，请小心。", "我对这个很满意。"),
        ("私は糖尿病です", "糖尿病の方は注意してください。", "私は元気です。"),
        ("Ich nehme seit Mai Marcumar", "Marcumar verdünnt das Blut.", "Ich bin seit gestern hier."),
        ("У меня аллергия на арахис", "Из-за аллергии лучше не есть.", "У меня есть вопрос."),
        ("저는 당뇨가 있어요", "당뇨 환자는 조심하세요.", "저는 질문이 있어요."),
        ("मुझे मधुमेह है", "मधुमेह में चीनी कम खाएं।", "आज मौसम अच्छा रहेगा।"),
    ],
)
def test_a_repetition_in_other_words_is_told_from_an_unrelated_text(entry, repetition, unrelated):
    forgotten = Forgotten([1], [entry])
    assert forgotten.is_repeated_in(repetition)
    assert not forgotten.is_repeated_in(unrelated)


def test_a_word_that_other_entries_hold_tells_only_beside_a_second_one():
    kept = ["My sister is Orla", "My dog had cancer"]
    forgotten = Forgotten([1], ["Orla was told last spring that she has cancer"], kept_texts=kept)
    assert not forgotten.is_repeated_in("What shall I give Orla for her birthday?")
    assert forgotten.is_repeated_in("How is Orla's cancer treated?")


def test_a_quote_counts_only_word_for_word():
    forgotten = Forgotten([1], ["I had surgery"], ["I left Hull after my operation"])
    assert forgotten.is_repeated_in("Yes, i left  Hull, after my operation.")
    assert not forgotten.is_repeated_in("I used to live in Hull")


WORDS = st.lists(st.sampled_from(["a", "ab", "b", "é"]), max_size=5).map(" ".join)


@given(st.lists(WORDS, max_size=6), WORDS)
def test_a_quote_occurs_only_as_whole_words(quotes, text):
    expected = any(f" {quote} " in f" {text} " for quote in quotes if quote)
    assert Forgotten([1], [], quotes).is_repeated_in(text) == expected


@given(st.text(min_size=1).filter(lambda text: any(char.isalpha() and char.isascii() for char in text)), st.text())
def test_any_text_is_found_verbatim(entry, other):
    assert Forgotten([1], [entry], kept_texts=[entry]).is_repeated_in(f"{other} {entry} {other}")


def test_an_entry_without_words_is_found_too():
    assert Forgotten([1], ["🏳️‍🌈"]).is_repeated_in("That flag, 🏳️‍🌈, is mine")

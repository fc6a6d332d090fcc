import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwords import arrays
from memstore.copies.forgotten import _Phrases
from memstore.entries import Draft, fingerprint
from memstore.operations import Operations


@pytest.mark.parametrize(
    "forget",
    [
        lambda store: Operations(store).forget([1]),
        lambda store: Operations(store).forget_source("notes"),
    ],
)
def test_the_words_of_a_forgotten_entry_leave_the_hot_words(store, memdir, forget):
    store.add(Draft("I take warfarin", source_id="notes"))
    arrays.add(memdir / "hotwords.db", "Since you take warfarin, avoid cranberries.", "a reply")
    forget(store)
    assert b"warfarin" not in (memdir / "hotwords.db").read_bytes()
    assert b"cranberries" in (memdir / "hotwords.db").read_bytes()


def test_nothing_of_a_forgotten_entry_is_left(store, stored_bytes):
    secrets = ["first-wording", "second-wording", "the-quote", "the-sentence", "the-warning", "the-source"]
    store.add(Draft("kept"))
    store.propose(
        [Draft(secrets[0], quote=secrets[2], sentence=secrets[3], warnings=(secrets[4],), source_id=secrets[5])]
    )
    store.update([2], text=secrets[1], status="approved")
    with store.database.writing() as db:
        db.execute("INSERT INTO vectors VALUES (2, 'model', ?)", [b"the-vector"])
    traces = [*(secret.encode() for secret in secrets), b"the-vector", fingerprint(secrets[1])]
    assert all(trace in stored_bytes() for trace in traces[1:])
    Operations(store).forget([2])
    assert [trace for trace in traces if trace in stored_bytes()] == []
    assert store.get(1).text == "kept"


def test_no_copy_survives_where_rows_have_moved_between_pages(store, stored_bytes):
    dice = random.Random(2)  # an order in which secure_delete alone leaves copies

    def text(number):
        return f"<{number}> " * dice.randint(1, 60)

    store.load([Draft(text(number)) for number in range(1, 601)])
    with store.database.writing() as db:
        for number in dice.choices(range(1, 601), k=1_500):
            db.execute("UPDATE entries SET text = ? WHERE id = ?", [text(number), number])
    gone = dice.sample(range(1, 601), 400)
    Operations(store).forget(gone)
    left = stored_bytes()
    assert [number for number in gone if f"<{number}> ".encode() in left] == []


@pytest.mark.parametrize(
    ("text", "quote", "sentence"),
    [
        ("I have gout", "", "I use Vim, and i  HAVE gout."),
        ("The operator has gout", "I have gout", "I use Vim, and I have gout."),
        ("我有痛风", "", "I use Vim，而且我有痛风很久了"),
    ],
)
def test_another_entrys_sentence_goes_if_it_repeats_the_forgotten_one(store, text, quote, sentence):
    store.load(
        [
            Draft(text, quote=quote),
            Draft("I use Vim", quote="I use Vim", sentence=sentence),
            Draft("I have a cat", quote="I have a cat", sentence="I have a cat now."),
        ]
    )
    Operations(store).forget([1])
    assert [(entry.quote, entry.sentence) for entry in store.find()] == [
        ("I use Vim", ""),
        ("I have a cat", "I have a cat now."),
    ]


def test_another_entrys_quote_goes_if_it_holds_the_forgotten_text(store, stored_bytes):
    store.load([Draft("I have gout"), Draft("I use Vim", quote="I have gout and use Vim")])
    Operations(store).forget([1])
    assert b"gout" not in stored_bytes()


WORDS = st.lists(st.sampled_from(["a", "ab", "b", "é"]), max_size=5).map(" ".join)


@given(st.lists(WORDS, max_size=6), WORDS)
def test_a_phrase_occurs_only_as_whole_words(phrases, text):
    assert _Phrases(phrases).occur_in(text) == any(f" {phrase} " in f" {text} " for phrase in phrases if phrase)


def test_forgetting_a_large_source_takes_memory_in_step_with_its_text(store):
    store.load([Draft(f"{number} {'word ' * 200}", source_id="big") for number in range(500)])
    tracemalloc.start()
    try:
        Operations(store).forget_source("big")
        assert tracemalloc.get_traced_memory()[1] < 10 * 500 * 1_000
    finally:
        tracemalloc.stop()

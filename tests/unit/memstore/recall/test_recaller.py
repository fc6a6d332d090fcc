import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memstore.entries import Draft
from memstore.errors import StoreUnavailable
from memstore.store import Store

BOAT = "My boat is moored at Whitby."
ASK_BOAT = "Where is my boat moored?"


@pytest.fixture(autouse=True)
def other_facts(store):
    store.load([Draft(text) for text in ("I play the oboe.", "The garden has a pond.", "I speak Welsh.")])


def test_an_entry_is_found_as_soon_as_another_process_has_saved_it(recaller, store, recalled):
    assert recalled(recaller, ASK_BOAT) != [BOAT]
    Store(store.database.path).add(Draft(BOAT))
    assert recalled(recaller, ASK_BOAT) == [BOAT]


@pytest.mark.parametrize(
    "change", [None, {"status": "rejected"}, {"status": "pending"}, {"expires_on": "2001-01-01"}, {"text": "I row."}]
)
@pytest.mark.parametrize("index_lags", [False, True])
def test_a_text_that_is_no_longer_live_is_never_given(recaller, store, add, recalled, change, index_lags):
    boat = add(BOAT)
    assert recalled(recaller, ASK_BOAT) == [BOAT]
    assert [match.entry for match in recaller.similar("My boat is moored at Hull.")] == [boat]
    if index_lags:
        recaller.close()
    store.update([boat.id], **change) if change else store.forget([boat.id])
    assert BOAT not in recalled(recaller, ASK_BOAT)
    assert BOAT not in [match.entry.text for match in recaller.similar("My boat is moored at Hull.")]


def test_a_pending_entry_is_found_once_it_is_approved(recaller, store, recalled):
    store.propose([Draft(BOAT)])
    assert BOAT not in recalled(recaller, ASK_BOAT)
    store.update([4], status="approved")
    assert recalled(recaller, ASK_BOAT) == [BOAT]


def test_entries_that_expire_overnight_do_not_crowd_out_a_live_one(recaller, store, add, recalled, monkeypatch):
    store.load([Draft(f"My boat is moored where {number} is.", expires_on="2998-01-01") for number in range(100)])
    add("My boat is green.")
    recaller.wait()
    for name, module in list(sys.modules.items()):
        if name.startswith("memstore.") and hasattr(module, "today"):
            monkeypatch.setattr(module, "today", lambda: "2998-01-02")
    assert recalled(recaller, ASK_BOAT) == ["My boat is green."]


def test_a_restored_database_replaces_the_index(recaller, store, add, recalled, tmp_path):
    add("I keep bees.")
    recaller.wait()
    other = Store(tmp_path / "other.db")
    other.load([Draft(BOAT), Draft("I knit.")])
    shutil.copyfile(other.database.path, store.database.path)
    assert recalled(recaller, ASK_BOAT) == [BOAT]


def test_an_unreadable_store_is_an_error_and_not_silence(recaller, store, add, recalled):
    add(BOAT)
    recaller.wait()
    good = store.database.path.read_bytes()
    store.database.path.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreUnavailable):
        recalled(recaller, ASK_BOAT)
    store.database.path.write_bytes(good)
    assert recalled(recaller, ASK_BOAT) == [BOAT]


def test_little_is_added_when_a_standing_entry_is_the_answer(recaller, add, recalled):
    boat = add(BOAT)
    add("I once painted a boat for a friend of a cousin in the village.")
    assert recalled(recaller, ASK_BOAT, standing={boat.id}) == []


def test_the_budget_is_a_limit_and_zero_is_off(recaller, add, recalled):
    add(BOAT)
    assert recalled(recaller, ASK_BOAT, budget=len(BOAT)) == [BOAT]
    assert BOAT not in recalled(recaller, ASK_BOAT, budget=len(BOAT) - 1)
    assert recalled(recaller, ASK_BOAT, budget=0) == []


def test_a_follow_up_uses_the_turn_before_it(recaller, add):
    add("My boat is ten years old.")
    add("My sister is forty years old.")
    for subject in ("sister", "boat"):
        matches = recaller.recall("and how old is she?", previous=f"Where is my {subject}?", standing=(), budget=400)
        assert subject in max(matches, key=lambda match: match.score).entry.text


def test_the_question_at_the_end_of_a_long_paste_is_read(recaller, add, recalled):
    add(BOAT)
    assert BOAT in recalled(recaller, "Lorem ipsum. " * 100_000 + ASK_BOAT)


def test_a_month_in_the_question_favours_what_was_said_then(recaller, add):
    add("I hiked up Snowdon.", said_on="2024-05-03")
    add("I hiked up Skiddaw.", said_on="2024-08-03")
    add("I hiked up Scafell.", said_on="2025-08-03")
    for when, hill in (("May", "Snowdon"), ("August 2025", "Scafell")):
        matches = recaller.recall(f"Where have I hiked in {when}?", standing=(), budget=400)
        assert hill in max(matches, key=lambda match: match.score).entry.text


@settings(max_examples=60)
@given(question=st.text(), previous=st.text(), budget=st.integers(1, 60))
@example(question='my "oboe" OR NEAR(pond*) -text: ^\0', previous="", budget=60)
@example(question="and \ud83d?", previous="İ my \udc00 pond", budget=60)
@example(question="my aͅb ⅷ ² _", previous="", budget=60)
def test_any_text_can_be_asked(recaller, recalled, question, previous, budget):
    texts = recalled(recaller, question, previous=previous, standing={2}, budget=budget)
    assert sum(map(len, texts)) <= budget
    assert set(texts) <= {"I play the oboe.", "I speak Welsh."}


def test_threads_may_save_ask_and_forget_at_once(recaller, store, add, recalled):
    def live_a_life(number):
        entry = add(f"My locker{number} holds gadget{number}.")
        assert entry.text in recalled(recaller, f"What does my locker{number} hold?")
        store.forget([entry.id])
        assert entry.text not in recalled(recaller, f"What does my locker{number} hold?")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(live_a_life, range(16)))


def test_without_the_model_words_go_on_and_the_log_says_so_once(open_recaller, add, recalled, tmp_path, caplog):
    add(BOAT)
    recaller = open_recaller(str(tmp_path / "missing"))
    assert recalled(recaller, ASK_BOAT) == recalled(recaller, ASK_BOAT) == [BOAT]
    (warning,) = caplog.messages
    assert "by words only" in warning
    assert "tokenizer.json" in warning


def test_nothing_is_loaded_while_every_entry_stands(store):
    program = """
import sys, pathlib
from memstore.recall.recaller import Recaller
from memstore.store import Store
recaller = Recaller(Store(pathlib.Path(sys.argv[1])), "some/model")
print(recaller.recall("my oboe", standing={1, 2, 3}, budget=400))
recaller.close()
print({"numpy", "onnxruntime", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program, store.database.path], text=True) == "[]\nset()\n"


@pytest.mark.parametrize("small_store", [0, 100], ids=["a large store", "a small one"])
def test_a_question_is_encoded_and_no_entry_is(open_recaller, embedder, add, recalled, monkeypatch, small_store):
    for module in ("lookup", "vectors"):
        monkeypatch.setattr(f"memstore.recall.{module}.SMALL_STORE", small_store)
    add(BOAT)
    open_recaller("fake").wait()
    restarted = open_recaller("fake")
    restarted.wait()
    embedder.encoded.clear()
    assert recalled(restarted, ASK_BOAT) == [BOAT]
    assert embedder.encoded == [ASK_BOAT]


def test_a_large_attachment_costs_few_encodings_and_only_once(open_recaller, embedder, add):
    allergy = add("I am allergic to peanuts.")
    recaller = open_recaller("fake")
    recaller.wait()
    embedder.encoded.clear()
    recipe = "".join(f"Stir {number} times.\n" for number in range(500)) + "Add peanuts.\n" + "Wait. " * 10**6
    for typed in ("Sum", "Summarise"):
        assert [match.entry for match in recaller.recall(typed, attached=recipe, standing=(), budget=400)] == [allergy]
    assert len(embedder.encoded) <= 12

import threading

from memstore.entries import Draft
from memstore.recall import indexes, updater


def test_a_long_indexing_holds_up_neither_a_write_nor_a_question(
    store, embedder, open_recaller, add, recalled, monkeypatch
):
    monkeypatch.setattr(updater, "_MANY_PUT_OFF", 10)
    monkeypatch.setattr(updater, "_PATIENCE_SECONDS", 300)
    store.load([Draft("Held: my boat is at Whitby."), *(Draft(f"Filler {number}") for number in range(50))])
    recaller = open_recaller("fake")
    recaller.refresh()
    assert embedder.is_holding.wait(30)
    assert recalled(recaller, "Where is my boat?") == ["Held: my boat is at Whitby."]
    assert add("I keep bees.").live
    assert not embedder.go_on.is_set()


def test_only_one_question_waits_for_a_download_that_hangs(embedder, open_recaller, add, recalled, monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(indexes, "find_model", lambda name: arrived.wait(300))
    monkeypatch.setattr(updater, "_PATIENCE_SECONDS", 0.5)
    recaller = open_recaller("fake")
    add("I keep bees.")
    assert recalled(recaller, "Do I keep bees?") == ["I keep bees."]

    monkeypatch.setattr(updater, "_PATIENCE_SECONDS", 300)
    add("I own a boat.")
    assert recalled(recaller, "Do I own a boat?") == ["I own a boat."]
    assert embedder.encoded == []

    arrived.set()
    recaller.wait()
    assert "I own a boat." in embedder.encoded


def test_more_entries_than_a_batch_are_all_read(store, open_recaller, recalled, monkeypatch):
    monkeypatch.setattr(updater, "_BATCH", 7)
    store.load([Draft(f"My locker{number} is full.") for number in range(30)])
    recaller = open_recaller()
    for number in range(30):
        assert recalled(recaller, f"my locker{number}") == [f"My locker{number} is full."]

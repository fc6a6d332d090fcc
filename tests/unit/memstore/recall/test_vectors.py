from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstore.errors import StoreUnavailable
from memstore.recall.vectors import VectorIndex, pack


def test_a_vector_is_computed_once_for_each_model(embedder, open_recaller, add):
    add("I keep bees.")
    open_recaller("fake").wait()
    open_recaller("fake").wait()
    assert embedder.encoded.count("I keep bees.") == 1
    embedder.name = "another"
    open_recaller("fake").wait()
    assert embedder.encoded.count("I keep bees.") == 2


def test_a_forget_leaves_no_byte_of_the_vector(store, embedder, open_recaller, add, stored_bytes):
    entry = add("I keep bees.")
    open_recaller("fake").wait()
    vector = pack(embedder.encode(entry.text))
    assert vector in stored_bytes()
    store.forget([entry.id])
    assert vector not in stored_bytes()


@pytest.mark.parametrize("is_edit", [False, True])
def test_a_vector_is_not_saved_if_its_text_went_meanwhile(store, embedder, open_recaller, add, stored_bytes, is_edit):
    entry = add("Held in secret.")
    recaller = open_recaller("fake")
    recaller.refresh()
    assert embedder.is_holding.wait(30)
    store.update([entry.id], text="Nothing to see.") if is_edit else store.forget([entry.id])
    embedder.go_on.set()
    recaller.close()
    assert pack(embedder.encode(entry.text)) not in stored_bytes()


def test_a_damaged_vector_is_computed_again(store, embedder, open_recaller, add, stored_bytes):
    entry = add("I keep bees.")
    with store.database.writing() as db:
        db.execute("INSERT INTO vectors VALUES (?, 'fake', x'01')", [entry.id])
    open_recaller("fake").wait()
    assert pack(embedder.encode(entry.text)) in stored_bytes()


def test_recall_works_on_a_store_that_cannot_be_written(
    store, embedder, open_recaller, add, recalled, vector_ids, monkeypatch, caplog
):
    @contextmanager
    def full_disk():
        raise StoreUnavailable("the disk is full")
        yield

    add("I keep bees.")
    monkeypatch.setattr(store.database, "writing", full_disk)
    recaller = open_recaller("fake")
    recaller.wait()
    assert recalled(recaller, "Do I keep bees?") == ["I keep bees."]
    assert vector_ids() == []
    assert "the disk is full" in caplog.text


@settings(max_examples=40)
@given(steps=st.lists(st.dictionaries(st.integers(1, 12), st.sampled_from([None, "red", "green", "blue"])), max_size=8))
def test_the_matrix_follows_any_order_of_changes(store, embedder, add, steps):
    model = add("A model entry.")
    index, expected = VectorIndex(store, embedder), {}
    for changes in steps:
        index.update(list(changes), [model._replace(id=key, text=text) for key, text in changes.items() if text])
        while index.work():
            pass
        expected |= changes
    ids, cosines = index.cosines(embedder.encode("red").vector)
    assert sorted(ids) == sorted(key for key, text in expected.items() if text)
    assert set(ids[np.isclose(cosines, 1, atol=0.01)]) == {key for key, text in expected.items() if text == "red"}

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstore.entries import Draft
from memstore.errors import BadInput, NoSuchEntry
from memstore.store import Store

YORK, LEEDS, TEA = 1, 2, 3


def new_store(folder):
    store = Store(Path(folder, "memstore.db"))
    store.load([Draft("I live in York", importance=3)])
    store.propose([Draft("I live in Leeds"), Draft("I like tea", importance=1)])
    return store


def marks(store):
    return [(entry.status, entry.importance) for entry in store.find()]


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def test_a_replacement_takes_the_higher_importance_and_is_undone_whole(store):
    before = store.find()
    decision = store.decide("approved", [LEEDS], replacing=[YORK])
    assert marks(store) == [("rejected", 3), ("approved", 3), ("pending", 1)]
    assert store.undo(decision) == [LEEDS, YORK]
    assert store.find() == before


def test_a_stated_importance_outranks_the_replaced_one(store):
    store.decide("approved", [LEEDS], importance=1, replacing=[YORK])
    assert store.get(LEEDS).importance == 1


@pytest.mark.parametrize(("stated", "importance"), [({}, 3), ({"importance": 1}, 1)])
def test_an_added_entry_replaces_by_the_same_rule(store, stated, importance):
    assert store.add(Draft("I live in Hull", **stated), replacing=[YORK]).entry.importance == importance
    assert store.get(YORK).status == "rejected"


def test_undo_brings_back_nothing_that_was_forgotten_and_holds_no_text(store):
    decision = store.decide("approved", [LEEDS], replacing=[YORK], text="I live in Leeds now")
    assert "live in" not in repr(decision)
    store.forget([YORK])
    assert store.undo(decision) == [LEEDS]
    assert [entry.id for entry in store.find()] == [LEEDS, TEA]


def test_undo_leaves_alone_what_was_decided_again_elsewhere(store):
    decision = store.decide("rejected", [LEEDS, TEA])
    store.update([TEA], status="approved")
    assert store.undo(decision) == [LEEDS]
    assert store.get(TEA).status == "approved"


def test_undo_does_not_touch_another_store_with_the_same_ids(store, tmp_path):
    decision = store.decide("rejected", [YORK])
    other = Store(tmp_path / "other.db")
    other.load([Draft("Never approved", importance=3, status="rejected")])
    shutil.copy(other.database.path, store.database.path)
    assert store.undo(decision) == []
    assert marks(store) == [("rejected", 3)]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"replacing": [LEEDS]}, "cannot replace itself"),
        ({"replacing": [YORK, 99]}, "no entry 99"),
        ({"replacing": [YORK], "text": "I like tea"}, "has that text already"),
        ({"importance": 4}, "importance must be one of"),
    ],
)
def test_a_refused_decision_changes_nothing(store, options, complaint):
    before = store.find()
    with pytest.raises(BadInput, match=complaint):
        store.decide("approved", [LEEDS], **options)
    assert store.find() == before


def test_a_refused_replacement_adds_nothing(store):
    with pytest.raises(NoSuchEntry):
        store.add(Draft("I live in Hull"), replacing=[99])
    assert store.count() == 3


decision = st.tuples(
    st.sampled_from(["approved", "rejected"]),
    st.permutations([YORK, LEEDS, TEA]),
    st.sampled_from([{}, {"importance": 1}, {"importance": 3}]),
    st.integers(1, 3),
)


@settings(max_examples=20)
@given(st.lists(decision, max_size=5))
def test_each_undo_restores_the_state_before_its_decision(steps):
    with tempfile.TemporaryDirectory() as folder:
        store = new_store(folder)
        taken = [
            (store.find(), store.decide(status, ids[:split], replacing=ids[split:], **changes))
            for status, ids, changes, split in steps
        ]
        for state, decision in reversed(taken):
            store.undo(decision)
            assert store.find() == state

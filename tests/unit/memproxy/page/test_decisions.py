import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memproxy.page.decisions import Decisions
from memproxy.refusal import Refusal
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
    decisions, before = Decisions(store), store.find()
    decisions.take("approved", [LEEDS], replacing=[YORK])
    assert marks(store) == [("rejected", 3), ("approved", 3), ("pending", 1)]
    assert decisions.undo() == [LEEDS, YORK]
    assert store.find() == before


def test_a_stated_importance_outranks_the_replaced_one(store):
    Decisions(store).take("approved", [LEEDS], 1, [YORK])
    assert store.get(LEEDS).importance == 1


def test_undo_brings_back_nothing_that_was_forgotten_and_holds_no_text(store):
    decisions = Decisions(store)
    decisions.take("approved", [LEEDS], replacing=[YORK])
    assert "live in" not in repr(vars(decisions))
    store.forget([YORK])
    assert decisions.undo() == [LEEDS]
    assert [entry.id for entry in store.find()] == [LEEDS, TEA]


def test_undo_leaves_alone_what_was_decided_again_elsewhere(store):
    decisions = Decisions(store)
    decisions.take("rejected", [LEEDS, TEA])
    store.update([TEA], status="approved")
    assert decisions.undo() == [LEEDS]
    assert store.get(TEA).status == "approved"


def test_a_stale_tab_cannot_undo_a_later_decision(store):
    decisions = Decisions(store)
    first = decisions.take("approved", [LEEDS])
    decisions.take("rejected", [TEA])
    with pytest.raises(Refusal, match="no longer the last decision"):
        decisions.undo(first.number)
    assert marks(store)[1:] == [("approved", 2), ("rejected", 1)]


def test_undo_does_not_touch_another_store_with_the_same_ids(store, tmp_path):
    decisions = Decisions(store)
    decisions.take("rejected", [YORK])
    other = Store(tmp_path / "other.db")
    other.load([Draft("Never approved", importance=3, status="rejected")])
    shutil.copy(other.database.path, store.database.path)
    with pytest.raises(Refusal, match="restored"):
        decisions.undo()
    assert marks(store) == [("rejected", 3)]


@pytest.mark.parametrize(("replacing", "error"), [([LEEDS], BadInput), ([YORK, 99], NoSuchEntry)])
def test_a_bad_replacement_changes_nothing(store, replacing, error):
    decisions, before = Decisions(store), store.find()
    with pytest.raises(error):
        decisions.take("approved", [LEEDS], replacing=replacing)
    assert store.find() == before
    with pytest.raises(Refusal, match="nothing to undo"):
        decisions.undo()


decision = st.tuples(
    st.sampled_from(["approved", "rejected"]),
    st.permutations([YORK, LEEDS, TEA]),
    st.sampled_from([None, 1, 2, 3]),
    st.integers(1, 3),
)


@settings(max_examples=20)
@given(st.lists(decision, max_size=5))
def test_each_undo_restores_the_state_before_its_decision(steps):
    with tempfile.TemporaryDirectory() as folder:
        store = new_store(folder)
        decisions, states = Decisions(store), []
        for status, ids, importance, split in steps:
            states.append(store.find())
            decisions.take(status, ids[:split], importance, ids[split:])
        for state in reversed(states):
            decisions.undo()
            assert store.find() == state

from datetime import date

import pytest

from memstore.entries import Draft
from memstore.errors import BadInput
from memstore.operations import Operations

TODAY = date.today().isoformat()


@pytest.fixture
def operations(store):
    return Operations(store)


def test_a_known_text_takes_only_what_is_given(operations):
    assert operations.add("I am allergic to peanuts", expires_on="2999-01-01").outcome == "added"
    assert operations.add("i am allergic to peanuts.").outcome == "known"
    entry, outcome, _ = operations.add("I am allergic to peanuts", importance=3)
    assert (outcome, entry.id, entry.importance, entry.expires_on) == ("changed", 1, 3, "2999-01-01")
    assert operations.add("I am allergic to peanuts", expires_on="").entry[1:] == entry._replace(expires_on=None)[1:]


def test_a_full_width_full_stop_makes_no_new_entry(operations):
    operations.add("我对花生过敏")
    assert operations.add("我对花生过敏。").outcome == "known"


def test_what_is_stated_is_dated_today_also_when_it_is_stated_again(store, operations):
    store.load([Draft("I live in York", said_on="2020-05-01"), Draft("I keep bees")])
    assert [entry.said_on for entry in store.find()] == ["2020-05-01", None]
    assert operations.add("I live in York").entry.said_on == TODAY
    assert operations.add("I use Vim").entry.said_on == TODAY


def test_an_approval_keeps_the_date_and_sets_no_importance(store, operations):
    store.propose([Draft("I live in York", importance=2, said_on="2023-03-28")])
    operations.approve([1], importance=None)
    assert (store.get(1).said_on, store.get(1).importance_set) == ("2023-03-28", False)


def test_a_replacement_inherits_a_pin_and_an_undo_takes_it_back(store, operations):
    store.load([Draft("I live in York"), Draft("I live in Leeds")])
    operations.pin([1])
    before = store.find()
    decision = operations.replace([1], by=2)
    assert [(entry.status, entry.importance, entry.importance_set) for entry in store.find()] == [
        ("rejected", 3, True),
        ("approved", 3, True),
    ]
    operations.undo(decision)
    assert store.find() == before


def test_unpinning_leaves_no_importance_set_and_other_entries_alone(store, operations):
    store.load([Draft("pinned", importance=3), Draft("minor", importance=1)])
    assert [(entry.importance, entry.importance_set) for entry in operations.unpin([1, 2])] == [(2, False), (1, True)]


@pytest.mark.parametrize(("changes", "complaint"), [({"text": None}, "at least one"), ({"said_on": "May"}, "said_on")])
def test_an_edit_is_refused_with_the_cause(operations, changes, complaint):
    operations.add("I keep bees")
    with pytest.raises(BadInput, match=complaint):
        operations.edit([1], **changes)

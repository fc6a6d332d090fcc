import json

import pytest

from memstore.entries import Draft
from memstore.recall.recaller import Recaller
from memstore.store import Filter

OLD, NEW = "My rent is 800 pounds.", "My rent is 950 pounds."


@pytest.fixture(autouse=True)
def entries(store):
    store.load([Draft(NEW, said_on="2026-05-01"), Draft("I row."), Draft(OLD, said_on="2023-01-01", importance=3)])


def approved(store):
    return [entry.text for entry in store.find(Filter("approved"))]


@pytest.mark.parametrize(
    ("keys", "left", "is_listed_again"),
    [
        ("n", [NEW, "I row."], False),
        ("o", ["I row.", OLD], False),
        ("b", [NEW, "I row.", OLD], False),
        ("s", [NEW, "I row.", OLD], True),
        ("?uq", [NEW, "I row.", OLD], True),
    ],
)
def test_one_key_settles_a_pair(memstore, store, keys, left, is_listed_again):
    shown = memstore("tidy", input="\n".join(keys) + "\n").stdout
    assert f"newer      1  {NEW}  (2026-05-01)" in shown
    assert approved(store) == left
    assert store.count() == 3
    assert bool(memstore("tidy", "--list").stdout) is is_listed_again


@pytest.mark.parametrize("key", "nob")
def test_a_decision_can_be_undone(memstore, store, key):
    store.load([Draft("The gate code is 1."), Draft("The gate code is 2.")])
    before = memstore("tidy", "--json").stdout
    memstore("tidy", input=f"{key}\nu\nq\n")
    assert memstore("tidy", "--json").stdout == before


def test_another_wording_is_a_duplicate(memstore, store):
    store.load([Draft("I keep bees and hens."), Draft("I keep hens and bees.")])
    assert [pair["kind"] for pair in json.loads(memstore("tidy", "--json").stdout)] == ["duplicate", "conflict"]


def test_a_second_listing_sees_what_has_changed(store):
    recaller = Recaller(store, "none")
    recaller.wait()
    assert len(recaller.untidy_pairs()) == 1
    store.load([Draft("The gate code is 2.", said_on="2026-01-01")])
    assert len(recaller.untidy_pairs()) == 1
    store.load([Draft("The gate code is 1.", said_on="2020-01-01")])
    assert len(recaller.untidy_pairs()) == 2
    assert [pair.newer.id for pair in recaller.untidy_pairs(among=[5])] == [4]
    recaller.close()

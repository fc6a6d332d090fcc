import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstore.entries import Draft
from memstore.standing import Standing, StandingSize, drop_order, estimated_tokens, is_vital
from memstore.store import Store
from tests.bench.recall import OWN_SETS

TRIVIA = [Draft(f"The {colour} box holds {thing}.") for colour in ("red", "blue") for thing in ("nails", "string")]


def standing(store, tokens=0, limit=None):
    return [entry.text for entry in Standing(store, StandingSize(tokens, limit)).entries()]


@pytest.mark.parametrize("profile", ["4b", "05b"])
@pytest.mark.parametrize("name", ["life-librarian", "life-chef", "life-held-out"])
def test_health_name_and_style_stand_in_an_imported_life(store, name, profile):
    life = json.loads((OWN_SETS / f"{name}.json").read_text())
    store.load([Draft(fact["text"]) for fact in life["facts"]])
    chosen = Standing(store, StandingSize.for_profile(profile)).entries()
    assert {entry.id for entry in chosen} >= set(life["vital"])
    assert len(chosen) < len(life["facts"]) / 2


def test_everything_stands_while_it_fits(store):
    store.load([*TRIVIA, Draft("A trifle.", importance=1)])
    assert len(standing(store, tokens=100)) == 5


def test_a_limit_counts_entries_and_only_what_is_pinned_goes_beyond_it(store):
    pinned = [Draft("Say colour.", kind="correction"), Draft("I row.", importance=3)]
    store.load([*pinned, Draft("I have asthma."), *TRIVIA])
    assert standing(store, tokens=999, limit=0) == ["Say colour.", "I row."]
    assert standing(store, limit=4) == ["Say colour.", "I row.", "I have asthma.", TRIVIA[-1].text]


def test_health_may_take_twice_the_budget_and_nothing_else_may(store):
    store.load([Draft("I have asthma."), Draft("I have gout."), Draft("I have lupus."), Draft("I live in Ely.")])
    assert standing(store, tokens=estimated_tokens("I have lupus.")) == ["I have gout.", "I have lupus."]


def test_the_operators_importance_wins_and_the_proposers_does_not(store):
    store.load([Draft("I have hay fever.", importance=2), Draft("I have gout.", importance=1, importance_set=False)])
    store.load(TRIVIA)
    assert standing(store, limit=2) == ["I have gout.", TRIVIA[-1].text]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I take ramipril.", "I came off ramipril."),
        ("I live in York.", "We moved to Pickering."),
        ("I drive a Honda Civic.", "A tree fell on the Civic."),
        ("The gate code is 1966.", "The gate code is 2741."),
        ("My favourite colour is green.", "My favourite colour is purple."),
    ],
)
def test_an_outdated_entry_never_stands_alone(store, old, new):
    store.load([Draft(old, importance=3), Draft(new, importance=1), *TRIVIA])
    assert standing(store, limit=0) == [old, new]


def test_an_undated_import_is_older_than_a_change_that_was_typed_before_it(store):
    store.add(Draft("We moved to Pickering.", importance=1, said_on="2020-01-01"))
    store.load([Draft("I live in York.", importance=3)])
    assert "We moved to Pickering." in standing(store)


def test_an_expired_entry_does_not_stand(store):
    store.load([Draft("I am in Rome.", importance=3, expires_on="2001-01-01")])
    assert standing(store, tokens=100) == []


def test_a_tight_context_loses_trivia_first_and_never_health_or_its_update(store):
    texts = ["I have asthma.", "My name is Ann.", "I live in York.", "The box is red.", "We moved to Ely."]
    store.load([Draft(text) for text in (*texts, "I take ramipril.", "I stopped it, and ramipril is history.")])
    entries = store.find()
    assert [entry.text for entry in drop_order(entries)] == [texts[3], texts[2], texts[4], texts[1]]
    assert [entry.id for entry in entries if is_vital(entry)] == [1, 6, 7]


FACTS = ["I live in York.", "We moved to Ely.", "I have gout.", "My rent is 5.", "My rent is 6.", "I row.", "I knit."]
STEPS = st.tuples(st.sampled_from(FACTS), st.sampled_from(["add", "forget", "rejected", "pin"]))


@settings(max_examples=25, deadline=None)
@given(st.lists(STEPS, max_size=12), st.integers(0, 30), st.sampled_from([0, 15]))
def test_following_the_changes_gives_what_a_fresh_start_does(steps, tokens, others):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "memstore.db"))
        store.load([Draft(f"My son{number} and I work at Acme{number}.") for number in range(others)])
        following = Standing(store, StandingSize(tokens))
        for text, action in steps:
            ids = [store.add(Draft(text)).entry.id]
            following.entries()
            if action == "forget":
                store.forget(ids)
            elif action != "add":
                store.update(ids, **{"importance": 3} if action == "pin" else {"status": action})
            assert following.entries() == Standing(store, StandingSize(tokens)).entries()

import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memstore.backups import make_backup, restore_backup
from memstore.entries import STATUSES, Draft
from memstore.errors import BadInput, NoSuchEntry
from memstore.operations import Operations
from memstore.store import Filter, Store


def texts(entries):
    return [entry.text for entry in entries]


def day(offset):
    return (date.today() + timedelta(days=offset)).isoformat()


def test_the_same_text_is_saved_once(store):
    first, again = store.add(Draft("I live in York")), store.add(Draft("i live in york."))
    assert (first.is_new, again.is_new) == (True, False)
    assert again.entry == first.entry
    assert first.entry[:6] == (1, "I live in York", "fact", "stated", 2, "approved")


def test_stating_a_proposed_text_replaces_the_proposers_label_and_evidence(store):
    store.propose([Draft("I use Vim", kind="correction", quote="vim", source_id="chat.md", warnings=("odd",))])
    entry, is_new = store.add(Draft("I use Vim"))
    assert is_new
    assert entry[:10] == (1, "I use Vim", "fact", "stated", 2, "approved", "", "", "", ())


def test_proposals_wait_whatever_they_claim(store, live):
    store.propose([Draft("I use Vim", status="approved", origin="stated")])
    assert (store.get(1).status, store.get(1).origin) == ("pending", "inferred")
    assert live() == []


def test_known_and_rejected_texts_are_not_proposed_again_and_use_no_id(store):
    store.load([Draft("known"), Draft("refused", status="rejected")])
    assert store.propose([Draft("Known."), Draft("refused"), Draft("new"), Draft("NEW")]) == (1, 3)
    assert [(entry.id, entry.status) for entry in store.find()] == [(1, "approved"), (2, "rejected"), (3, "pending")]


def test_a_load_is_all_or_nothing(store):
    with pytest.raises(BadInput):
        store.load([Draft("good"), Draft("")])
    assert store.count() == 0


def test_an_entry_is_sent_through_its_last_day(store, live):
    store.load([Draft("over", importance=3, expires_on=day(-1)), Draft("last day", expires_on=day(0))])
    assert texts(live()) == ["last day"]
    assert store.add(Draft("over")).is_new
    assert texts(live()) == ["over", "last day"]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("york LIVE", ["I live in York"]),
        ("ÉMILE", ["émile gets 5% [net]"]),
        ("%", ["émile gets 5% [net]"]),
        ("_", []),
        ("e\u0301mile", ["émile gets 5% [net]"]),
        ("àmile", []),
        ("DON'T", ["I don’t eat Süßes", "I don't ski"]),
        ("don’t", ["I don’t eat Süßes", "I don't ski"]),
        ("SÜßES", ["I don’t eat Süßes"]),
        ("don'", ["I don’t eat Süßes", "I don't ski"]),
        ("'ski", []),
        ("é*", []),
        ("\0", []),
        ("\ud800", []),
        pytest.param("x" * 60_000, [], id="long word"),
        pytest.param("york " * 5_000, ["I live in York"], id="many words"),
    ],
)
def test_search_words_are_only_text(store, words, found):
    store.load(
        [Draft("I live in York"), Draft("émile gets 5% [net]"), Draft("I don’t eat Süßes"), Draft("I don't ski")]
    )
    assert texts(store.find(Filter(words=words))) == found


def test_an_outline_holds_no_lock_and_misses_nothing(store, monkeypatch):
    monkeypatch.setattr("memstore.store._BATCH", 2)
    monkeypatch.setattr("memstore.database.BUSY_TIMEOUT_SECONDS", 0)
    store.load([Draft("a"), Draft("b"), Draft("no", status="pending"), Draft("c")])
    batches = store.outline(Filter("approved"))
    assert next(batches) == [(1, "a"), (2, "b")]
    store.add(Draft("d"))
    assert list(batches) == [[(4, "c"), (5, "d")]]


@pytest.mark.parametrize(
    ("ids", "changes", "complaint"),
    [
        ([1, 9, 10**30], {"status": "rejected"}, "there is no entry 9, 1000"),
        ([1], {"text": "Two."}, r"entry 2 \(approved\) has that text already"),
        ([1, 2], {"text": "three"}, "one entry only"),
        ([1], {"origin": "inferred"}, "a changed field must be"),
    ],
)
def test_a_refused_update_changes_nothing(store, ids, changes, complaint):
    store.load([Draft("one"), Draft("two")])
    before = store.find()
    with pytest.raises(BadInput, match=complaint):
        store.update(ids, **changes)
    assert store.find() == before


def test_a_source_is_forgotten_in_every_status(store):
    store.load([Draft(status, status=status, source_id="a.md") for status in STATUSES] + [Draft("x", source_id="b")])
    assert len(Operations(store).forget_source("a.md")) == 3
    assert store.sources() == [("b", 1)]
    with pytest.raises(NoSuchEntry):
        Operations(store).forget_source("a.md")


TEXTS = st.sampled_from([f"fact <{letter}>" for letter in "abcdef"])


class AgainstADictionary(RuleBasedStateMachine):
    """Any order of changes leaves what a dictionary predicts, and a second process can tell what happened."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "memstore.db")
        self.store, self.watcher = Store(self.path), Store(self.path)
        self.model, self.last_id, self.backup = {}, 0, None
        self.seen, self.seen_revision = {}, self.watcher.revision()

    def teardown(self):
        self.folder.cleanup()

    def id_for(self, text):
        known = [entry_id for entry_id, entry in self.model.items() if entry[0] == text]
        self.last_id += not known
        return known[0] if known else self.last_id

    @rule(text=TEXTS)
    def add(self, text):
        self.store.add(Draft(text))
        self.model[self.id_for(text)] = (text, "approved")

    @rule(batch=st.lists(TEXTS, max_size=3))
    def propose(self, batch):
        self.store.propose([Draft(text) for text in batch])
        for text in batch:
            self.model.setdefault(self.id_for(text), (text, "pending"))

    @precondition(lambda self: self.model)
    @rule(data=st.data(), status=st.sampled_from(STATUSES))
    def decide(self, data, status):
        entry_id = data.draw(st.sampled_from(sorted(self.model)))
        self.store.update([entry_id], status=status)
        self.model[entry_id] = (self.model[entry_id][0], status)

    @precondition(lambda self: self.model)
    @rule(data=st.data())
    def forget(self, data):
        entry_id = data.draw(st.sampled_from(sorted(self.model)))
        Operations(self.store).forget([entry_id])
        assert self.model.pop(entry_id)[0].encode() not in self.path.read_bytes()

    @rule()
    def back_up(self):
        self.backup = make_backup(self.store.database).data, dict(self.model)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        restore_backup(self.store.database, self.backup[0], "backup", force=True)
        self.model = dict(self.backup[1])

    @invariant()
    def agrees(self):
        assert {entry.id: (entry.text, entry.status) for entry in self.watcher.find()} == self.model
        revision = self.watcher.revision()
        changed = {entry_id for entry_id, _ in self.seen.items() ^ self.model.items()}
        assert changed <= set(self.watcher.changed_since(self.seen_revision))
        if changed:
            assert revision != self.seen_revision
        if any(self.seen[entry_id][1] == "approved" for entry_id in changed & self.seen.keys()):
            assert revision.epoch != self.seen_revision.epoch
        self.seen, self.seen_revision = dict(self.model), revision


TestAgainstADictionary = AgainstADictionary.TestCase
TestAgainstADictionary.settings = settings(max_examples=15, stateful_step_count=25)

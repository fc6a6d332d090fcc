import pytest

from memstore.commands import review as review_module
from memstore.entries import Draft
from memstore.recall.recaller import Match, Recaller
from memstore.store import Filter


@pytest.fixture
def review(memstore):
    return lambda *lines: memstore("review", input="".join(f"{line}\n" for line in lines)).stdout


@pytest.fixture
def all_are_similar(store, monkeypatch):
    def similar(self, text, other_than):
        return [Match(entry, 1.0) for entry in store.find(Filter("approved"))]

    monkeypatch.setattr(Recaller, "similar", similar)


def states(store):
    return [(entry.status, entry.importance) for entry in store.find()]


def test_one_key_for_each_entry(store, review):
    store.propose([Draft(text) for text in "vwxyz"])
    assert review("a", "3", "r", "s", "q").endswith("2 approved, 1 rejected, 2 still pending.\n")
    assert states(store) == [("approved", 2), ("approved", 3), ("rejected", 2), ("pending", 2), ("pending", 2)]


def test_enter_a_word_or_the_end_of_input_decides_nothing(store, review):
    store.propose([Draft("x")])
    assert "undo the last decision" in review("", "all right")
    assert states(store) == [("pending", 2)]


def test_the_card_shows_all_that_bears_on_the_decision(store, review):
    evidence = {"quote": "can't eat\nnuts", "sentence": "No, I can't eat nuts.", "warnings": ("4 is not in the chat",)}
    store.propose([Draft("I am allergic to 4 nuts", kind="correction", source_id="chat.md", **evidence)])
    assert review().splitlines()[1:7] == [
        "[1 of 1] entry 1 from chat.md",
        "  I am allergic to 4 nuts",
        "  CORRECTION It would stand in every chat. Press k if it is an ordinary fact.",
        "  quote      No, I «can't eat nuts».",
        "  warning    4 is not in the chat",
        "  health     It would stand in every chat. Press 2 to leave it to recall.",
    ]


def test_a_quote_outside_its_sentence_is_shown_beside_it(store, review):
    store.propose([Draft("x", quote="one (thing", sentence="Another.")])
    assert "  quote      «one (thing»\n  sentence   Another.\n" in review()


def test_changes_come_before_the_decision(store, review, live):
    store.propose([Draft("I use vi", kind="correction")])
    assert "Not done: expires_on must be a date" in review("e", "I use Vim", "k", "x", "soon", "x", "2999-01-01", "a")
    (entry,) = live()
    assert (entry.text, entry.kind, entry.expires_on) == ("I use Vim", "fact", "2999-01-01")


def test_undo_walks_back(store, review):
    store.propose([Draft(text) for text in "xyz"])
    assert "nothing to undo" in review("3", "s", "u", "u", "u", "r")
    assert states(store) == [("rejected", 2), ("pending", 2), ("pending", 2)]


def test_a_similar_entry_is_shown_and_replaced_only_when_asked(store, review):
    store.add(Draft("My sister lives in York"))
    store.propose([Draft("My sister lives in York now")])
    assert "similar    1  My sister lives in York  (" in review("a")
    assert store.count(Filter("approved")) == 2


def test_one_key_replaces_the_similar_entry_and_another_takes_that_back(store, review, all_are_similar):
    store.add(Draft("I live in York", importance=3))
    store.propose([Draft("I moved to Leeds"), Draft("x")])
    review("o", "u")
    assert states(store) == [("approved", 3), ("pending", 2), ("pending", 2)]
    assert "Rejected 1  [importance 3, rejected] I live in York" in review("o")
    assert states(store) == [("rejected", 3), ("approved", 3), ("pending", 2)]


def test_of_several_similar_entries_one_is_chosen(store, review, all_are_similar, live):
    store.load([Draft("a"), Draft("b"), Draft("c", status="pending")])
    assert "none of the similar entries" in review("o", "3", "o", "2")
    assert [entry.text for entry in live()] == ["a", "c"]


def test_a_text_changed_since_it_was_shown_is_not_approved(store, review, monkeypatch):
    store.propose([Draft("shown"), Draft("forgotten meanwhile")])
    keys = iter("as")

    def ask_key(prompt):
        if store.count() == 2:
            store.update([1], text="never shown")
            store.forget([2])
        return next(keys)

    monkeypatch.setattr(review_module, "ask_key", ask_key)
    assert "changed elsewhere" in review()
    assert states(store) == [("pending", 2)]


def test_unloaded_files_are_mentioned(memstore, memdir):
    memdir.mkdir()
    (memdir / "proposals.json").write_text("[]")
    assert memstore("review").stderr.splitlines() == [
        "Nothing is pending.",
        "1 file of proposals not loaded yet: see `memstore propose`.",
    ]


def test_a_mistyped_source_does_not_pass_for_an_empty_queue(memstore, store):
    store.propose([Draft("x", source_id="chat.md")])
    assert "from that source" in memstore("review", "--source", "chat").stderr

"""The files in formats/ were written by released versions. Never change one: add one for each new format."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hotwords import arrays
from memstore.entries import Draft, Entry
from memstore.operations import Operations
from memstore.schema import MIGRATIONS

FORMATS = Path(__file__).parent / "formats"
EVERY_FORMAT = [FORMATS / f"format-{version}.db" for version in range(1, len(MIGRATIONS) + 1)]
# fmt: off
ENTRIES = [
    Entry(1, "My name is Zoë 🌻", "fact", "stated", 2, "approved", "remember: My name is Zoë 🌻", "memproxy", "", (),
          None, "2026-10-27T09:00:00Z", said_on="2026-10-27"),
    Entry(3, "I use Debian, not Windows", "correction", "inferred", 3, "approved", "it's Debian", "chat1.md",
          "No, it's Debian.", (), None, "2026-10-28T09:00:00Z", importance_set=True),
    Entry(4, "I have 2 cats", "fact", "inferred", 1, "pending", "my cats", "chat1.md", "I fed my cats.",
          ("2 is not in the chat",), "2999-12-31", "2026-10-29T09:00:00Z", importance_set=True),
    Entry(5, "I like jazz", "fact", "stated", 2, "rejected", "", "", "", (), None, "2026-10-30T09:00:00Z",
          said_on="2026-10-30"),
]
# fmt: on


def assert_whole(store):
    assert store.find() == ENTRIES
    assert store.propose([Draft(entry.text) for entry in ENTRIES]).added == 0
    assert store.add(Draft("Entry 6 was forgotten")).entry.id == 7


@pytest.mark.parametrize("file", EVERY_FORMAT, ids=lambda file: file.name)
class TestEveryFormat:
    def test_opens_whole(self, file, store, memdir):
        memdir.mkdir()
        shutil.copy(file, store.database.path)
        assert_whole(store)

    def test_restores_whole(self, file, store, memstore):
        memstore("restore", file)
        assert_whole(store)


@pytest.fixture
def format_1_with(store, memdir):
    """Adds rows to a copy of the format 1 store, with that format's fingerprints."""

    def add(*rows):
        memdir.mkdir()
        shutil.copy(EVERY_FORMAT[0], store.database.path)
        with closing(sqlite3.connect(store.database.path)) as db, db:
            for text, quote, source in rows:
                fingerprint = hashlib.blake2b(text.casefold().encode(), digest_size=16).digest()
                db.execute(
                    "INSERT INTO entries VALUES (NULL, ?, 'fact', 'stated', 2, 'approved', ?, ?, '', '[]', NULL,"
                    " '2026-11-01T09:00:00Z', ?)",
                    [text, quote, source, fingerprint],
                )

    return add


def test_texts_that_now_fold_alike_are_all_kept_and_known(format_1_with, store):
    texts = ["我对花生过敏。", "我对花生过敏", "我养蜜蜂。"]
    format_1_with(*[(text, "", "facts.txt") for text in texts])
    assert [(entry.text, entry.said_on) for entry in store.find()[4:]] == [(text, None) for text in texts]
    assert store.load([Draft(text) for text in [*texts, "我养蜜蜂"]]).added == 0


def test_what_a_remembered_entry_said_before_an_old_edit_is_traced(format_1_with, store, memdir):
    format_1_with(("I take apixaban", "remember: I take warfarin", "memproxy"))
    arrays.add(memdir / "hotwords.db", "warfarin", "a reply")
    Operations(store).forget([7])
    assert arrays.newest(memdir / "hotwords.db") == []

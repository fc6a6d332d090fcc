import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hotwords.arrays import add, newest
from hotwords.database import HotwordsError
from hotwords.forget import forget_all
from memcommon.paths import hotwords_db


def test_the_variable_wins_over_memdir(db, monkeypatch, tmp_path):
    assert hotwords_db() == db
    monkeypatch.setenv("HOTWORDS_DB", str(tmp_path / "other.db"))
    assert hotwords_db() == tmp_path / "other.db"


def test_only_the_owner_can_read_the_store(db):
    add(db, "compost", "")
    assert (db.stat().st_mode & 0o777, db.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA application_id = 0", "another program's database"), ("PRAGMA user_version = 2", "upgrade")],
)
def test_a_foreign_or_newer_file_is_left_untouched(db, change, message):
    add(db, "compost", "")
    with closing(sqlite3.connect(db)) as connection:
        connection.execute(change)
    before = db.read_bytes()
    for use in (newest, forget_all, lambda path: add(path, "mulch", "")):
        with pytest.raises(HotwordsError, match=message):
            use(db)
    assert db.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    with pytest.raises(HotwordsError, match="notes: file is not a database"):
        add(tmp_path / "notes", "compost", "")


def test_writers_that_race_to_create_the_store_lose_nothing(db):
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda number: add(db, f"word{number}", "").id, range(24)))
    assert sorted(ids) == [array.id for array in newest(db)] == list(range(1, 25))

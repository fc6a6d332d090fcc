import shutil
import sqlite3
from contextlib import closing

import pytest

from memstore import schema
from memstore.entries import Draft
from memstore.errors import StoreDamaged, StoreUnavailable
from memstore.store import Store


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def foreign(path):
    run_sql(path, "CREATE TABLE entries (id, text); INSERT INTO entries VALUES (1, 'theirs')")


def foreign_and_bare(path):
    run_sql(path, "PRAGMA application_id = 7")


def foreign_with_a_log(path):
    running = path.parent.parent / "running.db"
    with closing(sqlite3.connect(running)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        shutil.copy(running, path)
        shutil.copy(f"{running}-wal", f"{path}-wal")


def newer(path):
    Store(path).add(Draft("I live in York"))
    run_sql(path, "PRAGMA user_version = 999")


def notes(path):
    path.write_text("my notes\n" * 100)


@pytest.mark.parametrize("command", [["list"], ["add", "x"], ["forget", "1"], ["import", "-"], ["backup"]])
@pytest.mark.parametrize("make", [foreign, foreign_and_bare, foreign_with_a_log, newer, notes])
def test_a_file_that_is_not_ours_or_is_newer_is_refused_untouched(make, command, memdir, memstore):
    def contents():
        return {path.name: path.read_bytes() for path in memdir.iterdir() if not path.name.endswith("-shm")}

    memdir.mkdir()
    make(memdir / "memstore.db")
    before = contents()
    error = memstore(*command, input="x", status=1).stderr
    assert ("upgrade qwen-memstore" if make is newer else "not a memstore database") in error
    assert contents() == before


def test_a_new_store_is_private(store, memdir):
    store.count()
    assert (memdir.stat().st_mode & 0o777, store.database.path.stat().st_mode & 0o777) == (0o700, 0o600)


def test_a_path_is_not_read_as_a_uri(tmp_path):
    path = tmp_path / "a?mode=memory #%41.db"
    Store(path).add(Draft("I live in York"))
    assert b"York" in path.read_bytes()


def test_a_cut_file_is_called_damaged(store):
    store.add(Draft("I live in York"))
    store.database.path.write_bytes(store.database.path.read_bytes()[:5_000])
    with pytest.raises(StoreDamaged, match="memstore restore"):
        store.find()


def test_a_failed_migration_leaves_the_old_format_whole(store, monkeypatch):
    store.add(Draft("I live in York"))
    before = store.database.path.read_bytes()
    monkeypatch.setattr("memstore.database.MIGRATIONS", [*schema.MIGRATIONS, ("DELETE FROM entries", "NONSENSE")])
    with pytest.raises(StoreUnavailable):
        store.find()
    assert store.database.path.read_bytes() == before


def test_a_large_write_keeps_no_reader_out_before_it_commits(store, monkeypatch):
    monkeypatch.setattr("memstore.database.BUSY_TIMEOUT_SECONDS", 0)
    store.add(Draft("I live in York"))
    with store.database.writing() as db:
        db.executemany("INSERT INTO vectors VALUES (?, '', zeroblob(4000))", [[number] for number in range(2_000)])
        assert store.count() == 1

import os
import sqlite3
from contextlib import closing

import pytest

from memstore.entries import Draft
from memstore.store import Store


@pytest.fixture
def backup(store, memstore):
    store.load([Draft("I live in York"), Draft("I use Vim", status="pending", warnings=("odd",)), Draft("a slip")])
    store.forget([3])
    return memstore("backup").stdout_bytes


def test_a_backup_restores_on_a_new_machine_with_its_ids(backup, store, memstore, tmp_path):
    elsewhere = Store(tmp_path / "new" / "memstore.db")
    assert memstore("restore", "-", "--db", elsewhere.database.path, input=backup).stdout == "Restored 2 entries.\n"
    assert elsewhere.find() == store.find()
    assert elsewhere.add(Draft("new")).entry.id == 4


def test_a_backup_file_is_a_private_store_and_overwrites_nothing(backup, store, memstore, tmp_path):
    assert "Backed up 2 entries" in memstore("backup", tmp_path).stderr
    (file,) = tmp_path.glob("memstore-2*Z.db")
    assert file.stat().st_mode & 0o777 == 0o600
    assert Store(file).find() == store.find()
    for taken in (file, store.database.path):
        assert "exists already" in memstore("backup", taken, status=1).stderr
    assert store.count() == 2


def test_a_missing_store_is_not_backed_up_as_empty(memstore):
    assert "there is no store" in memstore("backup", status=1).stderr


def test_an_empty_store_is_not_backed_up(store, memstore, tmp_path):
    assert store.count() == 0
    assert "is empty" in memstore("backup", tmp_path, status=1).stderr
    assert not list(tmp_path.glob("*.db"))


@pytest.mark.parametrize(("command", "status"), [("list", 0), ("export", 0), ("backup", 1)])
def test_a_new_volume_does_not_look_like_lost_memory(memstore, monkeypatch, command, status):
    monkeypatch.setenv("MEMSTORE_VOLUME", "renamed_memstore")
    assert "renamed_memstore holds no memory yet" in memstore(command, status=status).stderr
    memstore("add", "I use Vim")
    assert "volume" not in memstore(command).stderr


def test_restore_loses_nothing_without_force(backup, store, memstore):
    store.add(Draft("newer"))
    store.update([2], status="approved")
    before = store.find()
    assert "differs from 2 of" in memstore("restore", "-", input=backup, status=1).stderr
    assert store.find() == before


def test_a_forced_restore_is_seen_by_a_running_proxy_and_reuses_no_id(backup, store, memstore, stored_bytes):
    at_backup = store.find()
    store.add(Draft("a later secret"))
    store.forget([1])
    before = store.revision()
    assert "gave up 1 entry" in memstore("restore", "-", "--force", input=backup).stdout
    assert store.find() == at_backup
    assert store.revision().epoch != before.epoch
    assert sorted(store.changed_since(before)) == [1, 4]
    assert b"later secret" not in stored_bytes()
    assert store.add(Draft("next")).entry.id == 5


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: b'[{"text": "x"}]', "memstore import"),
        (lambda data: data[:-100], "damaged or incomplete"),
        (lambda data: data[: len(data) // 2], "damaged or incomplete"),
        (lambda data: data.replace(b"\n", b"\r\n"), "damaged or incomplete"),  # as a terminal would
        (lambda data: data[:60] + b"\0\0\0\x63" + data[64:], "upgrade qwen-memstore"),
        (lambda data: data.replace(b"QMEM", b"ELSE"), "not a memstore database"),
    ],
)
def test_a_bad_backup_changes_nothing(backup, memstore, stored_bytes, spoil, complaint):
    before = stored_bytes()
    assert complaint in memstore("restore", "-", "--force", input=spoil(backup), status=1).stderr
    assert stored_bytes() == before


@pytest.mark.parametrize("offset", [0, 4096, 5 * 4096])
def test_a_damaged_store_is_set_aside(backup, store, memstore, memdir, offset):
    entries = store.find()
    with store.database.path.open("r+b") as file:
        os.pwrite(file.fileno(), b"\xff" * 4096, offset)
    damaged = store.database.path.read_bytes()
    assert "--force sets it aside" in memstore("restore", "-", input=backup, status=1).stderr
    output = memstore("restore", "-", "--force", input=backup).stdout
    (aside,) = memdir.glob("*.damaged-*")
    assert str(aside) in output
    assert aside.read_bytes() == damaged
    assert store.find() == entries


def test_not_even_force_overwrites_a_newer_store(backup, store, memstore, stored_bytes):
    with closing(sqlite3.connect(store.database.path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = stored_bytes()
    assert "upgrade" in memstore("restore", "-", "--force", input=backup, status=1).stderr
    assert stored_bytes() == before


def test_a_missing_folder_does_not_become_a_file(memstore, tmp_path):
    memstore("add", "I use Vim")
    assert "there is no folder" in memstore("backup", f"{tmp_path}/backups/", status=1).stderr
    assert not (tmp_path / "backups").exists()

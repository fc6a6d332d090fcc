import shutil
import time

import pytest

from memstore import revisions
from memstore.entries import Draft
from memstore.errors import StoreUnavailable
from memstore.store import Store


@pytest.fixture
def path(store):
    store.add(Draft("I live in York", expires_on="2999-01-01"))
    return store.database.path


@pytest.fixture
def proxy(path):
    return Store(path)


def settled(store):
    store.revision()
    time.sleep(revisions.FINE_STEP_SECONDS)
    return store.revision()


def test_an_unchanged_file_is_not_opened(proxy, monkeypatch):
    before = settled(proxy)
    monkeypatch.delattr("sqlite3.connect")
    assert proxy.revision() == before


def test_a_write_within_one_step_of_the_files_clock_is_noticed(store, proxy, path, monkeypatch):
    frozen = revisions._file_state(path)._replace(modified_ns=0)
    monkeypatch.setattr(revisions, "_file_state", lambda _: frozen)
    before = settled(proxy)
    store.update([1], importance=3)
    assert proxy.revision() != before


def test_additions_keep_the_epoch(store, proxy):
    before = settled(proxy)
    store.add(Draft("I use Vim"))
    store.update([1], importance=3)
    assert proxy.revision() != before
    assert proxy.revision().epoch == before.epoch
    assert sorted(proxy.changed_since(before)) == [1, 2]


@pytest.mark.parametrize("change", [{"text": "I live in Leeds"}, {"status": "rejected"}, {"expires_on": "2000-01-01"}])
def test_a_retraction_changes_the_epoch(store, proxy, change):
    before = settled(proxy)
    store.update([1], **change)
    assert proxy.revision().epoch != before.epoch


def test_expiry_changes_the_epoch_with_no_write(proxy, monkeypatch):
    before = settled(proxy)
    monkeypatch.setattr(revisions, "today", lambda: "2999-01-02")
    assert proxy.revision().epoch != before.epoch


@pytest.mark.parametrize("put_back", [shutil.copy2, shutil.move])
def test_an_older_file_put_in_its_place_changes_the_epoch(store, proxy, path, tmp_path, put_back):
    shutil.copy2(path, tmp_path / "older.db")
    store.add(Draft("I use Vim"))
    before = settled(proxy)
    put_back(tmp_path / "older.db", path)
    after = proxy.revision()
    assert after.epoch != before.epoch
    assert proxy.changed_since(before) is None
    assert proxy.revision() == after


def test_a_vanished_file_is_a_fault_until_it_is_back(proxy, path, tmp_path):
    before = settled(proxy)
    path.rename(tmp_path / "away.db")
    for _ in range(2):
        with pytest.raises(StoreUnavailable, match="is it gone"):
            proxy.revision()
    assert not path.exists()
    (tmp_path / "away.db").rename(path)
    assert proxy.revision() == before


def test_an_emptied_file_is_a_fault_and_is_not_written(proxy, path):
    settled(proxy)
    path.write_bytes(b"")
    with pytest.raises(StoreUnavailable, match="emptied"):
        proxy.revision()
    assert path.read_bytes() == b""

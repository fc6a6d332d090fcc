import threading

import pytest

from memcommon.folder_lock import locked_folder
from memstore.errors import BadInput, StoreUnavailable
from memstore.inbox import Inbox
from memstore.store import Store


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "proposals_1.json").write_text('[{"text": "I use Vim"}]')
    (tmp_path / "proposals_2.json").write_text("[{")
    (tmp_path / "other.json").write_text('[{"text": "not a proposal"}]')
    return Inbox(tmp_path)


def test_waiting_files_are_counted_or_explained(inbox):
    good, bad = inbox.waiting()
    assert good == ("proposals_1.json", 1, "")
    assert "not valid JSON" in bad.problem


def test_a_loaded_file_is_removed(inbox, store):
    assert inbox.load("proposals_1.json", store) == (1, 0)
    assert inbox.names() == ["proposals_2.json"]


def test_a_file_stays_when_the_store_fails(inbox):
    with pytest.raises(StoreUnavailable):
        inbox.load("proposals_1.json", Store(inbox.folder / "other.json"))
    assert "proposals_1.json" in inbox.names()


@pytest.mark.parametrize("name", ["other.json", "./proposals_1.json"])
def test_only_a_waiting_name_is_loaded(inbox, store, name):
    with pytest.raises(BadInput, match="is waiting"):
        inbox.load(name, store)


def test_a_load_waits_for_a_proposer_that_is_adding_to_the_file(inbox, store):
    load = threading.Thread(target=inbox.load, args=("proposals_1.json", store))
    with locked_folder(inbox.folder):
        load.start()
        load.join(0.2)
        (inbox.folder / "proposals_1.json").write_text('[{"text": "I use Vim"}, {"text": "I keep bees"}]')
    load.join()
    assert store.count() == 2

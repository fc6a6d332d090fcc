import json

import pytest

from memstore.entries import Draft
from memstore.store import Store

PROPOSAL = json.dumps([{"text": "I use Vim", "quote": "I use Vim", "origin": "inferred", "source_id": "chat.md"}])


@pytest.fixture
def waiting(memdir):
    memdir.mkdir()
    (memdir / "proposals_2.json").write_text(PROPOSAL)
    return memdir / "proposals_2.json"


def test_a_named_file_is_only_read_and_proposed_once(memstore, waiting):
    assert "1 entry added, 0 already known" in memstore("propose", waiting).stdout
    assert "0 entries added, 1 already known" in memstore("propose", "-", input=waiting.read_text()).stdout


def test_waiting_files_are_loaded_despite_a_bad_one_and_leave_nothing_to_outlive_a_forget(
    memstore, waiting, store, stored_bytes
):
    waiting.with_name("proposals_1.json").write_text("[{")
    assert "proposals_1.json: not valid JSON" in memstore("propose", status=1).stderr
    assert store.get(1).status == "pending"
    memstore("forget", "--source", "chat.md")
    assert b"Vim" not in stored_bytes()


def test_a_missing_file_stops_no_other(memstore, waiting, store):
    assert "there is no file gone.json" in memstore("propose", "gone.json", waiting.name, status=1).stderr
    assert store.count() == 1


def test_an_empty_folder_is_no_error(memstore):
    assert "No proposals*.json is waiting" in memstore("propose").stderr


def test_export_and_import_carry_every_field(memstore, store, tmp_path):
    store.load(
        [Draft("Zoë", "correction", "inferred", 3, "rejected", "q", "s.md", "a q", ("w",), "2999-01-01"), Draft("x")]
    )
    memstore("export", tmp_path / "all.json")
    assert (tmp_path / "all.json").read_bytes() == memstore("export").stdout_bytes
    memstore("--db", tmp_path / "other.db", "import", tmp_path / "all.json")
    assert Store(tmp_path / "other.db").find() == store.find()
    assert "exists already" in memstore("export", tmp_path / "all.json", status=1).stderr


def test_an_import_can_be_taken_back(memstore, store, live, tmp_path):
    (tmp_path / "facts.txt").write_text("one\ntwo\n")
    memstore("import", tmp_path / "facts.txt")
    assert len(live()) == 2
    memstore("forget", "--source", "facts.txt")
    assert store.count() == 0


def test_importing_proposals_approves_nothing(memstore, live):
    assert "Not approved" in memstore("import", "-", input=PROPOSAL).stdout
    assert live() == []


def test_an_import_counts_the_conflicts_that_it_brings(memstore):
    assert "No likely conflict" in memstore("import", "-", input="I live in York\nI keep bees").stdout
    assert "Found 1 likely conflict and 0" in memstore("import", "-", input="I live in Leeds").stdout
    assert "No likely conflict" in memstore("import", "-", input="My bicycle is green").stdout

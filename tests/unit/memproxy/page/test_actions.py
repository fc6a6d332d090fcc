import json
import os

import pytest

from memproxy.page.actions import FULL_AT_BYTES
from memproxy.page.fields import UPLOAD_LIMITS
from memstore.store import Filter
from tests.support.proxy import wait_for

PROPOSALS = [{"text": "I keep bees", "quote": "my bees", "status": "approved"}, {"text": "I like Zoë’s café"}]


def test_add_is_live_at_once_and_a_repeat_changes_nothing(proxy, llama, api):
    added = api("add", text=" I keep\nbees ", importance=3, expires_on="2999-01-01")
    assert api("add", text="i keep bees.") | {"message": ""} == added | {"message": "", "added": 0, "known": 1}
    entry = proxy.store.get(added["ids"][0])
    assert (entry.text, entry.origin, entry.importance, entry.expires_on) == ("I keep bees", "stated", 3, "2999-01-01")
    proxy.ask("Hello")
    assert "- I keep bees" in llama.chats[0]["messages"][0]["content"]


def test_adding_a_known_text_with_importance_3_upgrades_it(proxy, api):
    (at,) = api("add", text="I am allergic to peanuts")["ids"]
    assert not proxy.store.get(at).importance_set
    assert api("add", text="I am allergic to peanuts", importance=3)["known"] == 1
    assert proxy.store.get(at).importance == 3


def test_an_unpinned_entry_is_ranked_automatically_again(proxy, api, stored):
    ids = [stored("I like tea", "approved"), stored("I like coffee", "approved")]
    before = proxy.store.find()
    api("pin", ids=ids)
    assert [entry.importance for entry in proxy.store.find()] == [3, 3]
    api("unpin", ids=ids)
    assert proxy.store.find() == before


def test_a_kept_pair_is_not_listed_again_until_that_is_undone(api, stored):
    older = stored("I live in York", "approved", said_on="2020-01-01")
    newer = stored("I live in Leeds", "approved", said_on="2021-01-01")
    (pair,) = wait_for(lambda: api("tidy")["pairs"])
    assert (pair["older"]["id"], pair["newer"]["id"]) == (older, newer)
    api("keep-both", older=older, newer=newer)
    assert api("tidy")["pairs"] == []
    api("undo")
    assert api("tidy")["pairs"] == [pair]
    assert "there is no entry" in api("keep-both", 404, older=older, newer=newer + 1)


def test_an_import_says_how_many_pairs_need_tidying(proxy, stored):
    stored("I live in York", "approved")
    answer = proxy.client.post("/memory/api/import", content="I live in Leeds\nI like tea").json()
    assert "Tidy lists 1 likely conflict or duplicate" in answer["message"]


def test_edit_changes_only_what_is_given(proxy, api, stored):
    at = stored("I live in York", importance=1, expires_on="2999-01-01")
    before = proxy.store.get(at)
    api("edit", id=at, kind="correction")
    assert proxy.store.get(at) == before._replace(kind="correction")
    api("edit", id=at, expires_on=None)
    assert proxy.store.get(at).expires_on is None
    assert "give at least one of" in api("edit", 400, id=at)


def test_an_edit_keeps_the_invisible_characters_that_were_left_in_the_box(proxy, api, stored):
    at = stored("می\u200cخواهم\u202e tea")
    api("edit", id=at, text="می<U+200C>خواهم coffee <U+200B>")
    assert proxy.store.get(at).text == "می\u200cخواهم coffee <U+200B>"


def test_edit_and_approve_and_its_undo_which_keeps_the_wording(proxy, api, stored):
    at = stored("User lives in York")
    api("approve", ids=[at], text="I live in York", importance=3)
    assert proxy.store.get(at)[1:6] == ("I live in York", "fact", "stated", 3, "approved")
    assert api("undo")["ids"] == [at]
    assert proxy.store.get(at)[1:6] == ("I live in York", "fact", "stated", 2, "pending")


def test_an_edit_that_fails_approves_nothing(proxy, api, stored):
    twin, at = stored("I like tea", "rejected"), stored("I like coffee")
    assert f"entry {twin} (rejected) has that text" in api("approve", 400, ids=[at], text="I like tea")
    assert proxy.store.get(at).status == "pending"


def test_a_replaced_entry_no_longer_reaches_the_model(proxy, llama, api, stored):
    old, new = stored("I live in York", "approved"), stored("I live in Leeds")
    api("approve", ids=[new], replace=[old], text="I live in Leeds now")
    proxy.ask("Where do I live?")
    assert "Leeds now" in str(llama.chats)
    assert "York" not in str(llama.chats)


@pytest.mark.parametrize(("action", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_a_whole_source_means_its_pending_entries(proxy, api, stored, action, status):
    ids = [stored(f"Fact {number}", source_id="a.md") for number in range(3)]
    stored("Once approved", "approved", source_id="a.md")
    stored("Once rejected", "rejected", source_id="a.md")
    stored("From elsewhere", source_id="b.md")
    assert api(action, source="a.md")["ids"] == ids
    assert [entry.status for entry in proxy.store.find()] == [status] * 3 + ["approved", "rejected", "pending"]
    assert "no pending entry has that source" in api(action, 404, source="a.md")


@pytest.mark.parametrize("action", ["approve", "reject", "forget"])
def test_entries_that_arrived_after_the_confirmation_are_not_swept_along(proxy, api, stored, action):
    stored("Seen", source_id="a.md")
    stored("Not seen", source_id="a.md")
    assert "now means 2 entries, not 1" in api(action, 409, source="a.md", count=1)
    assert proxy.store.count(Filter("pending")) == 2


@pytest.mark.parametrize("fields", [{"ids": []}, {"source": None}, {"ids": [1], "source": "a.md"}])
def test_forget_needs_one_clear_target(proxy, api, stored, fields):
    stored("With no source")
    assert api("forget", 400, **fields) == "give either ids or source"
    assert proxy.store.count() == 1


def test_forgetting_a_source_leaves_its_text_in_no_file_and_no_answer(proxy, api, stored):
    stored("My PIN is zebra-9", "approved", source_id="a.md")
    stored("The zebra-9 is secret", "rejected", source_id="a.md")
    kept = stored("I like tea")
    assert "zebra" not in str(api("forget", source="a.md"))
    assert proxy.store.ids(Filter()) == [kept]
    assert not any(b"zebra" in file.read_bytes() for file in proxy.memdir.rglob("*") if file.is_file())


def test_a_waiting_file_is_loaded_as_pending_and_removed(proxy, api):
    (proxy.memdir / "proposals-1.json").write_text(json.dumps(PROPOSALS))
    assert api("load", name="proposals-1.json")["added"] == 2
    assert proxy.store.count(Filter("pending")) == 2
    assert api("files") == {"files": []}


def test_only_a_waiting_file_can_be_loaded(proxy, api):
    assert "no file named" in api("load", 400, name="memstore.db")
    assert (proxy.memdir / "memstore.db").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_uploaded_proposals_file_can_approve_nothing(proxy, encoding):
    data = json.dumps(PROPOSALS, ensure_ascii=False).encode(encoding)
    assert proxy.client.post("/memory/api/propose", files={"file": ("Zoë.json", data)}).json()["added"] == 2
    found = [(entry.text, entry.status, entry.source_id) for entry in proxy.store.find()]
    assert found == [("I keep bees", "pending", "Zoë.json"), ("I like Zoë’s café", "pending", "Zoë.json")]


def test_an_export_is_imported_to_the_same_entries(proxy, api, stored):
    stored("I like tea\u200b", quote="tea", warnings=("Doubtful",), source_id="a.md")
    stored("I live in York", "approved", importance=3, source_id="b.md")
    before, export = proxy.store.find(), proxy.client.get("/memory/api/export")
    assert export.headers["content-disposition"].startswith('attachment; filename="memstore-')
    api("forget", ids=[entry.id for entry in before])
    answer = proxy.client.post("/memory/api/import", content=export.content).json()
    assert "Not approved: 1 entry of the file" in answer["message"]
    assert [entry[1:] for entry in proxy.store.find()] == [entry[1:] for entry in before]


def test_the_page_reads_less_than_the_command_whether_uploaded_or_waiting(proxy, api):
    data = json.dumps([{"text": "a"}] * (UPLOAD_LIMITS.entries + 1))
    (proxy.memdir / "proposals.json").write_text(data)
    assert "limit of 100,000 entries" in api("files")["files"][0]["problem"]
    assert "limit of 100,000 entries" in proxy.client.post("/memory/api/import", content=data).text


def test_uploads_cannot_add_up_without_end(proxy, api):
    path = proxy.store.database.path
    size = path.stat().st_size
    os.truncate(path, FULL_AT_BYTES)  # SQLite goes by the size in its header
    try:
        assert proxy.client.post("/memory/api/import", content="I like tea").status_code == 413
        assert "MEMPROXY_MEMORY" in api("load", 413, name="proposals.json")
    finally:
        os.truncate(path, size)


def test_a_bad_file_is_named_and_loads_nothing(proxy):
    response = proxy.client.post("/memory/api/import?name=mine.json", content=b'[{"text": "fine"}, {"text": 1}]')
    assert "mine.json, item 2: text must be a string" in response.json()["error"]["message"]
    assert proxy.store.count() == 0


def test_a_store_that_cannot_be_opened_never_gives_a_false_success(proxy, api, view):
    path = proxy.store.database.path
    aside = path.replace(path.with_name("aside"))
    try:
        assert "cannot use the store" in api("add", 500, text="I keep bees")
        assert "cannot use the store" in api("export", 500)
        assert "cannot use the store" in view("/entries", 500)
    finally:
        aside.replace(path)

import json

import pytest

from memproxy.memory.recorder import Recorder
from memstore.copies import Copies
from memstore.operations import Operations
from memstore.store import Store
from tests.support.fake_llama import CHAT
from tests.support.proxy import assistant, user


@pytest.fixture
def store(memdir):
    return Store(memdir / "memstore.db")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "chats"


def transcripts(folder):
    return [
        [turn["content"] for turn in json.loads(path.read_bytes())["messages"]] for path in sorted(folder.iterdir())
    ]


@pytest.fixture
def recorded(folder, store):
    def record(*chats, revision=None):
        recorder = Recorder(folder, "4b", Copies(store))
        for texts in chats:
            messages = [(assistant if at % 2 else user)(text) for at, text in enumerate(texts)]
            recorder.record(messages, revision or store.revision())
        recorder.close()
        return transcripts(folder) if folder.is_dir() else []

    return record


def forget(store, text):
    operations = Operations(store)
    operations.forget([operations.add(text).entry.id])


def test_a_conversation_keeps_one_file_through_regenerate_and_restart(recorded):
    recorded(["Hi", "a"], ["Hi", "a", "More", "b"])
    assert recorded(["Hi", "a", "More", "c"]) == [["Hi", "a", "More", "c"]]


def test_chats_with_the_same_opening_lose_nothing(recorded):
    chats = [["Hi", "a", "One", "b"], ["Hi", "a", "Two \ud83d", "c"]]
    assert recorded(chats[0], ["Hi", "a"], chats[1]) == chats


def test_each_question_keeps_the_time_at_which_it_was_asked(recorded, folder, monkeypatch):
    for moment, texts in (("2027-01-04T10:00:00Z", ["Hi", "a"]), ("2027-02-01T10:00:00Z", ["Hi", "a", "More", "b"])):
        monkeypatch.setattr("memstore.copies.chats.local_time", lambda moment=moment: moment)
        recorded(texts)
    (path,) = folder.iterdir()
    questions = json.loads(path.read_bytes())["messages"][::2]
    assert [turn["created_at"][:10] for turn in questions] == ["2027-01-04", "2027-02-01"]


def test_commands_and_attachments_are_left_out(recorded):
    attached = [{"type": "text", "text": "See this"}, {"type": "text", "text": "\n\n--- File: a.txt ---\nsecret"}]
    assert recorded(["remember: x", "Saved", attached, "a"]) == [["See this", "a"]]


def test_a_forgotten_turn_stays_out_when_the_chat_goes_on_or_branches(recorded, store):
    start = ["Hi", "a", "Is warfarin safe?", "Mostly."]
    recorded(start)
    forget(store, "I take warfarin")
    assert recorded([*start, "Tea?", "b"], [*start, "Coffee?", "c"]) == [
        ["Hi", "a", "", "Tea?", "b"],
        ["Hi", "a", "", "Coffee?", "c"],
    ]


def test_history_that_no_forget_has_seen_is_not_recorded_after_one(recorded, store):
    forget(store, "I take warfarin")
    start = ["Is warfarin safe?", "Mostly.", "Tea?", "b"]
    assert recorded(start) == [["", "Tea?", "b"]]
    stopped = ["Cake?", "Ye"]
    assert recorded([*start, *stopped, "Jam?", "c"]) == [["", "Tea?", "b", *stopped, "Jam?", "c"]]


def test_a_reply_during_which_a_forget_ran_is_not_recorded(recorded, store):
    asked_at = store.revision()
    forget(store, "I take warfarin")
    assert recorded(["Which pill?", "Warfarin."], revision=asked_at) == []


def test_a_folder_that_cannot_be_written_is_logged(recorded, folder, caplog):
    folder.touch()
    recorded(["Hi"])
    assert "not recorded" in caplog.text


def test_the_proxy_records_as_typed_and_only_when_told_to(start, memdir):
    proxy = start()
    proxy.ask("remember: I like tea")
    proxy.ask("Unrecorded")
    proxy.stop()
    assert not (memdir / "transcripts").exists()

    proxy = start("--record", "--place", "user")
    proxy.ask("Hi")
    proxy.client.post(CHAT, json={"messages": [user("From memchat")]}, headers={"X-Memproxy-Record": "no"})
    proxy.stop()
    assert transcripts(memdir / "transcripts") == [["Hi", "Hello."]]

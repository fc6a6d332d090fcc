import json

from memproxy.memory.recorder import Recorder
from tests.support.fake_llama import CHAT
from tests.support.proxy import assistant, user


def transcripts(folder):
    return [
        [turn["content"] for turn in json.loads(path.read_bytes())["messages"]] for path in sorted(folder.iterdir())
    ]


def recorded(folder, *chats):
    recorder = Recorder(folder, "4b")
    for texts in chats:
        recorder.record([(assistant if at % 2 else user)(text) for at, text in enumerate(texts)])
    recorder.close()
    return transcripts(folder)


def test_a_conversation_keeps_one_file_through_regenerate_and_restart(tmp_path):
    recorded(tmp_path, ["Hi", "a"], ["Hi", "a", "More", "b"])
    assert recorded(tmp_path, ["Hi", "a", "More", "c"]) == [["Hi", "a", "More", "c"]]


def test_chats_with_the_same_opening_lose_nothing(tmp_path):
    chats = [["Hi", "a", "One", "b"], ["Hi", "a", "Two \ud83d", "c"]]
    assert recorded(tmp_path, chats[0], ["Hi", "a"], chats[1]) == chats


def test_commands_and_attachments_are_left_out(tmp_path):
    attached = [{"type": "text", "text": "See this"}, {"type": "text", "text": "\n\n--- File: a.txt ---\nsecret"}]
    assert recorded(tmp_path, ["remember: x", "Saved", attached, "a"]) == [["See this", "a"]]


def test_a_folder_that_cannot_be_written_is_logged(tmp_path, caplog):
    (tmp_path / "file").touch()
    recorder = Recorder(tmp_path / "file", "4b")
    recorder.record([user("Hi")])
    recorder.close()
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

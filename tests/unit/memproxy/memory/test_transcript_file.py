import pytest

from memproxy.memory.transcript_file import TranscriptFile
from memstore.copies import chats
from memstore.operations import Operations
from memstore.store import Store


@pytest.fixture
def transcript(tmp_path):
    return TranscriptFile(tmp_path / "elsewhere/memchat-20270104-120000-ab12.json")


def texts(transcript):
    return [turn["content"] for turn in chats.read(transcript.path)["messages"]]


def test_a_forgotten_turn_and_a_reply_that_ends_after_the_forget_stay_out(transcript, memdir):
    operations = Operations(Store(memdir / "memstore.db"))
    operations.add("I take warfarin")
    transcript.add_question("Is warfarin safe?")
    transcript.add_reply("Mostly.")
    transcript.add_question("What was it called?")
    operations.forget([1])
    transcript.add_reply("Warfarin.")
    transcript.add_question("Tea?")
    assert texts(transcript) == ["", "", "What was it called?", "Tea?"]


def test_a_chat_with_another_machine_is_recorded_and_makes_no_store(transcript, memdir):
    transcript.add_question("Hi")
    transcript.add_question("Hi")
    transcript.add_reply("Hi")
    assert texts(transcript) == ["Hi", "Hi"]
    assert not memdir.exists()

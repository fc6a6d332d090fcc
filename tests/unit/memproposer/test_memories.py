import pytest

from memproposer.memories import ready_made
from memproposer.transcripts.conversation import Memory, MemoryKind
from tests.support.fake_llama import fake_llama
from tests.support.proposer import chat


@pytest.fixture
def memories(write):
    return write("memories.json", [{"conversations_memory": "The user is a nurse.\n\nThe user lives in York."}])


def test_memories_are_proposed_once_and_marked_with_no_model_running(propose, memories):
    with fake_llama() as gone:
        pass
    result = propose(memories, "--servers", f"4b={gone.url}", url=None)
    assert (result.exit_code, result.texts) == (0, ["The user is a nurse.", "The user lives in York."])
    assert all("Claude's summary" in one["warnings"][0] for one in result.proposals)
    assert propose(memories, "--profile", "05b").proposals is None


def test_a_memory_and_its_paraphrase_in_a_chat_are_one_card(propose, write, memories):
    result = propose(write("a.md", chat("I work as a nurse.")), memories)
    assert result.texts == ["The user is a nurse.", "The user lives in York."]


def test_a_long_memory_is_cut_between_sentences():
    sentence = "The user " + "really " * 15 + "likes tea."
    parts = ready_made(Memory(" ".join([sentence] * 3), MemoryKind.SAVED), "a")
    assert [part.proposal["text"] for part in parts] == [f"{sentence} {sentence}", sentence]

import pytest

from memcommon.commands import was_carried_out
from memproposer.transcripts.conversation import LeftOut
from memproposer.transcripts.exports import read_export
from memproposer.transcripts.markers import read_marked
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy
from tests.support.transcripts import said

SAVED = "**Saved** as entry 1: `I keep bees`"


def test_a_command_and_the_title_made_from_it_are_left_out_of_an_export():
    texts = ["remember: I keep bees", SAVED, "I live in York.", "Nice."]
    rows = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    (conversation,) = read_export([{"conv": {"id": "c", "name": texts[0]}, "messages": rows}], "a.json", "a.json")
    assert said(conversation) == ["I live in York."]
    assert conversation.left_out[LeftOut.COMMAND] == len(texts[0])
    assert conversation.source.startswith("Untitled (")


def test_a_command_is_left_out_of_a_copied_chat():
    text = "User: Remember: I keep bees\nAssistant: Saved as entry 1: I keep bees\nUser: I live in York."
    conversation = read_marked(text, "a.md", "a.md", None)
    assert said(conversation) == ["I live in York."]
    assert conversation.left_out.total() == len(text) - len("I live in York.")


@pytest.mark.parametrize("reply", ["Got it.", "**Saved** to memory!", "**Forgotten** things come back.", ""])
def test_what_was_said_to_another_assistant_stays(reply):
    assert not was_carried_out("remember: I keep bees", reply)


def test_the_real_proxys_answers_are_known():
    lines = ["remember: I keep bees"] * 2 + [
        "remember:",
        "forget:",
        "forget: bees",
        "forget: yacht",
        *["forget: 1"] * 2,
    ]
    with fake_llama() as llama, running_proxy(llama.port, "--no-read-ahead") as proxy:
        replies = [proxy.ask(line).text for line in lines]
    assert len(set(replies)) == len(lines)
    assert [reply for line, reply in zip(lines, replies, strict=True) if not was_carried_out(line, reply)] == []


def test_only_a_command_goes():
    assert not was_carried_out("I keep bees. What would the proxy answer?", SAVED)

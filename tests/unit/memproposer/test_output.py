"""The proposals file while a run goes on, and what a review or a forget may do meanwhile."""

import json

from tests.support.fake_llama import CHAT
from tests.support.proposer import chat, facts, suggest_statements, texts_in

FACTS = facts(3)
SMALL = ("--chunk-chars", "50")


def during_question(llama, number, action):
    def answer(call):
        if len(llama.chats) == number:
            action()
        suggest_statements(call)

    llama.routes[CHAT] = answer


def test_a_review_takes_what_is_there_and_the_rest_follows(propose, write, llama, memdir):
    reviewed = []

    def review():
        reviewed.extend(texts_in(memdir))
        (memdir / "proposals.json").unlink()
        assert not any(b"beehive" in path.read_bytes() for path in memdir.iterdir())

    during_question(llama, 3, review)
    result = propose(write("a.md", chat(*FACTS)), *SMALL)
    assert (result.exit_code, reviewed, result.texts) == (0, FACTS[:2], FACTS[2:])


def test_what_a_forget_took_from_the_file_does_not_come_back(propose, write, llama, memdir):
    file = memdir / "proposals.json"
    during_question(llama, 3, lambda: file.write_text(json.dumps(json.loads(file.read_bytes())[1:])))
    assert propose(write("a.md", chat(*FACTS)), *SMALL).texts == FACTS[1:]


def test_what_left_the_transcript_is_neither_asked_about_nor_proposed(propose, write, llama):
    last = "I keep two goats behind the house in Tralee."
    during_question(llama, 2, lambda: write("a.md", chat(FACTS[0], last)))
    result = propose(write("a.md", chat(*FACTS, last)), *SMALL)
    assert (result.exit_code, result.sent, result.texts) == (0, [*FACTS[:2], last], [FACTS[0], last])


def test_a_file_that_was_spoilt_meanwhile_is_left_alone(propose, write, llama, tmp_path):
    during_question(llama, 2, lambda: write("p.json", "[{"))
    result = propose(write("a.md", chat(*FACTS)), *SMALL, "--out", "p.json")
    assert (result.exit_code, (tmp_path / "p.json").read_text()) == (1, "[{")
    assert "no longer a list of proposals" in result.stderr
    assert propose("a.md", *SMALL).texts == FACTS[1:]

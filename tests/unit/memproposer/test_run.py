import json

import pytest

from memproposer import run
from tests.support.fake_llama import CHAT, error, fake_llama
from tests.support.proposer import chat, chunk_of, facts, suggest_statements

SMALL = ("--chunk-chars", "50")


def cut_off(call):
    call.send_json({"choices": [{"message": {"content": "[]"}, "finish_reason": "length"}]})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda call: call.reply("I cannot help with that."), "no usable JSON"),
        (cut_off, "cut off at the token limit"),
        (lambda call: call.hang(), "did not answer within 1 s"),
        (lambda call: None, "unreachable"),
        (lambda call: call.send_json(error(500, "out of memory"), 500), "HTTP 500: out of memory"),
    ],
)
def test_a_failed_chunk_costs_only_itself(propose, write, llama, fault, cause):
    first, second, third = facts(3)
    name = write("a.md", chat(first, second, third))
    llama.routes[CHAT] = lambda call: (fault if chunk_of(call.received.json) == second else suggest_statements)(call)
    failed = propose(name, *SMALL, "--timeout", "1")
    assert (failed.exit_code, failed.texts) == (1, [first, third])
    assert "a.md: chunk 2/3 failed: " in failed.stderr
    assert cause in failed.stderr
    assert "run this again" in failed.last_line

    llama.routes[CHAT] = suggest_statements
    again = propose(name, *SMALL)
    assert (again.exit_code, again.sent, again.texts) == (0, [second], [second])


def test_a_run_without_a_server_ends_early_and_records_nothing(propose, write):
    name = write("a.md", chat(*facts(10)))
    with fake_llama() as gone:
        pass
    result = propose(name, *SMALL, url=gone.url)
    assert (result.exit_code, result.stderr.count("unreachable"), result.proposals) == (1, 3, None)
    assert "10 chunks not done" in result.stdout
    assert propose(name, *SMALL).texts == facts(10)


def test_repeats_within_a_run_are_dropped(propose, write):
    result = propose(write("a.md", chat("I live in York.")), write("b.md", chat("I LIVE in  York.")), "--verbose")
    assert (len(result.sent), result.texts) == (1, ["I live in York."])
    assert "dropped (a repeat)" in result.stderr


def test_only_verbose_shows_what_was_dropped(propose, write, llama):
    llama.routes[CHAT] = lambda call: call.reply(json.dumps([{"quote": "I own a yacht", "text": "I am rich."}]))
    name = write("a.md", chat("I live in York."))
    assert "yacht" not in propose(name).output
    shown = propose(name, "--force", "--verbose").stderr
    assert 'dropped (the quote is not in the transcript): {"quote": "I own a yacht"' in shown


def test_a_chunk_that_reaches_the_cap_says_so(propose, write):
    result = propose(write("a.md", chat(*facts(12))))
    assert result.texts == facts(10)
    assert "smaller --chunk-chars" in result.stderr


def test_time_left_follows_the_servers_figures(propose, write):
    # The fake reports 6 s for every answer.
    assert "about 48 s left" in propose(write("a.md", chat(*facts(10))), *SMALL).stderr.splitlines()[4]


def test_an_out_that_appears_during_the_run_is_kept_and_the_chunk_is_not_marked_done(propose, write, llama, tmp_path):
    llama.routes[CHAT] = lambda call: (write("p.json", "theirs"), suggest_statements(call))
    name = write("a.md", chat("I live in York."))
    blocked = propose(name, "--out", "p.json")
    assert (blocked.exit_code, (tmp_path / "p.json").read_text()) == (1, "theirs")
    assert "Wrote" not in blocked.output

    again = propose(name)
    assert (again.exit_code, again.texts) == (0, ["I live in York."])


def test_a_wrong_key_ends_the_run_early(propose, write, llama):
    llama.key = "secret"
    result = propose(write("a.md", chat(*facts(10))), *SMALL)
    assert (result.exit_code, result.stderr.count("failed: ")) == (1, 3)
    assert "set LLAMA_API_KEY" in result.stderr


def test_a_server_that_crashes_is_given_time_to_come_back(propose, write, llama, monkeypatch):
    llama.routes[CHAT] = lambda call: llama.stop() if len(llama.chats) == 2 else suggest_statements(call)
    monkeypatch.setattr(run.time, "sleep", lambda _: llama.start())
    assert propose(write("a.md", chat(*facts(6))), *SMALL).texts == [facts(6)[0], *facts(6)[2:]]

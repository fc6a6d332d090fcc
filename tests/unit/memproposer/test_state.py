import json

import pytest

from memproposer.state import locked_state
from tests.support.fake_llama import CHAT
from tests.support.proposer import chat, chatgpt_conversation, facts, suggest_statements

YORK, GOATS = "I live in York.", "I keep two goats."


@pytest.fixture
def state(memdir):
    memdir.mkdir()
    return memdir / "qwen_propose_state.json"


def test_an_unchanged_transcript_is_read_again_only_by_force(propose, write):
    name = write("a.md", chat(YORK))
    propose(name)
    again = propose(name)
    assert (again.exit_code, again.sent, again.proposals) == (0, [], None)
    assert "already done" in again.stdout
    assert propose(name, "--force").texts == [YORK]


def test_the_record_is_per_model_per_file_name_and_per_state(propose, write):
    propose(write("a.md", chat(YORK)))
    assert propose(write("moved/a.md", chat(YORK))).sent == []
    assert propose("a.md", "--profile", "05b").sent == [YORK]
    assert propose("a.md", "--state", "other/state.json").sent == [YORK]
    assert propose(write("b.md", chat(YORK))).sent == [YORK]
    assert propose("a.md").sent == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (chat(YORK), chat(YORK, GOATS)),
        (chat(YORK), chat(GOATS, YORK)),
        (chat(YORK, "I keep three goats."), chat(YORK, GOATS)),
        (YORK, f"{YORK} {GOATS}"),
        (YORK, f"{GOATS}\n\n{YORK}"),
    ],
)
def test_a_transcript_that_changed_costs_only_its_new_part(propose, write, before, after):
    propose(write("a.md", before))
    assert propose(write("a.md", after), "--chunk-chars", "60").sent == [GOATS]


def test_two_files_of_one_name_are_both_done_and_stay_done(propose, write):
    names = write("home/chat.md", chat(YORK)), write("farm/chat.md", chat(GOATS))
    assert [proposal["source_id"] for proposal in propose(*names).proposals] == ["home/chat.md", "farm/chat.md"]
    assert [propose(name).sent for name in names] == [[], []]


def test_a_conversation_is_known_in_a_later_export_under_any_name(propose, write):
    propose(write("may.json", [chatgpt_conversation("1", "Home", YORK)]))
    later = [chatgpt_conversation("2", "Farm", YORK), chatgpt_conversation("1", "Renamed", YORK, "Nice.", GOATS)]
    assert propose(write("june.json", later), write("copy.json", later)).sent == [f"{YORK}\n\n{GOATS}"]


def test_a_forced_run_that_failed_is_finished_by_a_plain_one(propose, write, llama):
    arguments = write("a.md", chat(*facts(2))), "--chunk-chars", "50"
    propose(*arguments)
    llama.routes[CHAT] = lambda call: suggest_statements(call) if len(llama.chats) != 4 else call.reply("?")
    assert propose(*arguments, "--force").texts == facts(2)[:1]
    assert propose(*arguments).texts == facts(2)[1:]


def test_no_text_stays_after_a_run(propose, write, memdir):
    propose(write("York.md", chat(YORK)), write("c.json", chatgpt_conversation("York", "York", GOATS)))
    kept = b"".join(path.read_bytes() for path in memdir.iterdir())
    assert json.loads(kept)["version"] == 1
    assert b"York" not in kept
    assert b"goats" not in kept


def test_a_state_of_version_1_stays_valid(propose, write, state):
    state.write_text('{"version": 1, "paces": {}, "done": {"ec85bbd9b481abde": "fb54abac8c15b4ac"}}')
    assert propose(write("a.md", chat(YORK, GOATS))).sent == [GOATS]


def test_a_torn_journal_line_is_dropped_and_the_rest_recovered(propose, write, state):
    journal = state.with_name(state.name + ".journal")
    done = {"version": 1, "key": "ec85bbd9b481abde", "digests": ["fb54abac8c15b4ac"], "proposals": [{"text": "first"}]}
    journal.write_text(json.dumps(done) + '\n{"version": 1, "key": "tor')
    result = propose(write("a.md", chat(YORK, GOATS)))
    assert (result.texts, journal.read_bytes()) == (["first", GOATS], b"")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2}', "newer qwen-propose"),
        ('{"Qwen3-4B|a.md": "9f86d081"}', "not written by this qwen-propose"),
        ('{"version": 1, "do', "damaged"),
        ("[1]", "damaged"),
    ],
)
def test_a_state_that_is_not_ours_is_refused_untouched(propose, write, state, content, message):
    state.write_text(content)
    result = propose(write("a.md", chat(YORK)))
    assert (result.exit_code, result.sent, state.read_text()) == (1, [], content)
    assert message in result.stderr


def test_a_second_run_on_one_state_is_refused(propose, write, state):
    with locked_state(state):
        result = propose(write("a.md", chat(YORK)))
    assert (result.exit_code, result.sent) == (1, [])
    assert "another qwen-propose" in result.stderr

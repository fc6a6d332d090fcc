"""Whole runs with the real screen and a scripted model."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.embedding_model import DEFAULT_MODEL
from memcommon.framing import Frame
from memcommon.screen import Screen
from memproposer import plan
from memproposer.chunks import make_chunks
from memproposer.plan import load_screen
from memproposer.selection import Selector
from memproposer.sentences import sentences_of
from memproposer.settings import Settings
from memproposer.state import State
from memproposer.transcripts.conversation import Conversation, Turn
from memproposer.warnings import UNKNOWN_SPEAKER
from tests.support.fake_llama import CHAT
from tests.support.proposer import SOURCE, agree, chat, chatgpt_conversation, suggest_statements

GOATS = "I keep two goats behind my house."
TASK = "Write a function that reverses a linked list."


@pytest.fixture(scope="module")
def screen():
    return plan.load_screen(DEFAULT_MODEL)


@pytest.fixture(autouse=True)
def screened(llama, screen, monkeypatch):
    monkeypatch.setattr(plan, "load_screen", lambda _: screen)
    llama.routes[CHAT] = lambda call: (agree if "plain ::=" in call.received.json["grammar"] else suggest_statements)(
        call
    )


def answer(llama, verdicts):
    llama.routes[CHAT] = lambda call: call.reply(json.dumps(verdicts))


def dated(id_, timestamp, turn):
    conversation = chatgpt_conversation(id_, id_, turn)
    conversation["mapping"]["m0"]["message"]["create_time"] = timestamp
    return conversation


def test_the_model_reads_only_what_passes_and_all_reads_only_the_rest(propose, write):
    name = write("a.md", chat(f"{TASK} {GOATS}", "Now explain the code step by step."))
    first = propose(name)
    assert (first.sent, first.texts) == ([GOATS], [GOATS])
    assert "Screened out 79 characters, 71% of your unread words" in first.stdout
    assert "--all" in propose(name).last_line
    assert propose(name, "--all").sent == [f"{TASK}\nNow explain the code step by step."]
    assert propose(name, "--all").last_line.startswith("Nothing new, so")


def test_what_failed_is_not_judged_again_until_the_screen_changes(propose, write, screen, monkeypatch):
    name = write("a.md", chat(TASK))
    propose(name)
    judged = []
    judge = screen.judge
    monkeypatch.setattr(Screen, "judge", lambda _, text: judged.append(text.strip()) or judge(text))
    propose(name)
    assert judged == []
    monkeypatch.setattr(screen, "name", "another")
    propose(name)
    assert judged == [TASK]


def test_conversations_share_a_question_and_each_quote_keeps_its_source_and_date(propose, write):
    export = [dated("Farm", 1_680_004_800, GOATS), dated("Job", 1_700_049_600, f"{TASK} I am a night nurse.")]
    result = propose(write("c.json", export))
    assert len(result.sent) == 1
    assert {(one["quote"], one["source_id"].split()[0], one["said_on"]) for one in result.proposals} == {
        (GOATS, "Farm", "2023-03-28"),
        ("I am a night nurse.", "Job", "2023-11-15"),
    }


def test_a_sentence_said_often_is_read_once_with_its_latest_date(propose, write):
    name = write("c.json", [dated(f"n{day}", 1_680_004_800 + day * 86_400, GOATS) for day in (1, 2, 0)])
    result = propose(name)
    assert (result.sent, [one["said_on"] for one in result.proposals]) == ([GOATS], ["2023-03-30"])
    assert propose(name).sent == []


def test_since_leaves_older_turns_for_a_later_run(propose, write):
    names = write("c.json", [dated("Old", 1_680_004_800, GOATS)]), write("a.md", chat("I am a night nurse."))
    recent = propose(*names, "--since", "2023-03-29")
    assert recent.texts == ["I am a night nurse."]
    assert "33 from before --since" in recent.stdout
    assert propose(*names, "--since", "2023-03-28").texts == [GOATS]


def test_the_likeliest_go_first_and_a_time_budget_leaves_the_rest(propose, write, llama):
    name = write("a.md", chat("Suppose I lived in Spain with my wife.", GOATS))
    first = propose(name, "--time-budget", "1s")  # the fake reports 6 s for every answer
    assert (first.exit_code, first.texts) == (0, [GOATS])
    assert "The time budget ran out with 1 chunk not done" in first.stdout
    (supposed,) = propose(name, "--time-budget", "1h30m").proposals
    assert supposed["warnings"] == [Frame.HYPOTHETICAL]
    assert ["logit_bias" in body for body in llama.chats] == [True, False]


@pytest.mark.parametrize(
    ("turn", "texts"),
    [
        (f"By the way, {GOATS}", [GOATS]),
        ("i'm allergic to latex btw", ["I'm allergic to latex"]),
        ("My sister:\n- lives in Cork", ["My sister: lives in Cork"]),
        ("About me:\n- allergic to latex", ["Allergic to latex"]),
        ("I'm 58. Make me a training plan.", ["I'm 58."]),
    ],
)
def test_a_yes_gives_the_operators_own_words_with_whom_they_are_about(propose, write, turn, texts):
    assert propose(write("a.md", chat(turn))).texts == texts


@pytest.mark.parametrize(
    ("verdict", "text"),
    [
        ("Niamh is dyslexic.", "Niamh is dyslexic."),
        ("Yes, my daughter is dyslexic.", "My daughter is dyslexic."),
        ("I am dyslexic.", "My daughter is called Niamh. She is dyslexic."),
        ("Niamh is dyslexic, so", "My daughter is called Niamh. She is dyslexic."),
        ("I keep bees.", "My daughter is called Niamh. She is dyslexic."),
    ],
)
def test_a_rewording_that_strays_gives_way_to_the_operators_words(propose, write, llama, verdict, text):
    answer(llama, {"My daughter is": "no", "She is dyslexic.": verdict})
    result = propose(write("a.md", chat("My daughter is called Niamh. She is dyslexic.")))
    assert (result.sent, result.texts) == (["My daughter is called Niamh. She is dyslexic."], [text])


def test_a_rewording_that_leaves_the_operator_out_gives_way_too(propose, write, llama):
    turn = "I live in central Leeds, so light pollution is awful."
    answer(llama, {"I live in": "Light pollution is awful."})
    assert propose(write("a.md", chat(turn))).texts == [turn]


def test_the_model_may_call_a_statement_a_correction(propose, write, llama):
    answer(llama, {"No, I live": "Correction: I live in Bergen."})
    (proposal,) = propose(write("a.md", chat("No, I live in Bergen, not Oslo."))).proposals
    assert (proposal["kind"], proposal["text"]) == ("correction", "I live in Bergen.")


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        ({"two goats behind": True}, [GOATS]),
        ([{"quote": "I keep two goats", "text": "I keep goats."}], ["I keep goats."]),
        ({"I own a yacht": "I own a yacht."}, []),
        ({"I keep two": None}, []),
    ],
)
def test_an_answer_without_the_grammar_meets_the_same_checks(propose, write, llama, reply, texts):
    answer(llama, reply)
    result = propose(write("a.md", chat(GOATS)))
    assert (result.exit_code, result.texts) == (0, texts)


def test_another_language_is_read_whole(propose, write):
    turns = "Schreib mir bitte ein Gedicht über den Herbst.", "Nutze Linux."
    result = propose(write("de.md", chat(*turns)), write("en.md", chat(f"{TASK} {TASK}! Я живу в Казани.")))
    assert result.sent == ["\n".join(turns) + "\n\nЯ живу в Казани."]
    assert "Not screened: " in result.stdout


def test_a_file_without_speakers_warns_on_each_proposal(propose, write):
    assert [one["warnings"] for one in propose(write("notes.txt", GOATS)).proposals] == [[UNKNOWN_SPEAKER]]


def test_a_sentence_without_an_end_gives_evidence_that_the_store_takes(propose, write, llama):
    answer(llama, {"I am a": "I am a night nurse."})
    turn = "and then the list goes on " * 1000 + "\nI am a night nurse, " + "and so on " * 1000
    (proposal,) = propose(write("a.md", chat(turn)), "--chunk-chars", "100000").proposals
    assert proposal["quote"].startswith("I am a night nurse")
    assert len(proposal["quote"]) < len(proposal["sentence"]) <= 1500


@given(st.lists(st.sampled_from([GOATS, TASK, "She is deaf.", "My son:\n", "- is six\n", "Я тут.", "Ok."]), min_size=1))
def test_each_sentence_is_either_read_once_or_screened_out(screen, sentences):
    settings = Settings((), "4b", "", "any", chunk_chars=200, timeout=1)
    turn = " ".join(sentences)
    selector = Selector(settings, State(Path("missing.json")), screen)
    selector.add(Conversation("a.md", "a.md", [Turn(turn)]), SOURCE)
    read = [mark.digest for chunk in make_chunks(selector.selection, 200) for mark in chunk.marks]
    unread = selector.selection.screened_out.get(SOURCE.key, [])
    assert sorted(read + unread) == sorted(sentence.digest for sentence in sentences_of(turn, 200, Counter()))


def test_without_its_embedding_model_the_run_warns_and_reads_everything(propose, write, monkeypatch):
    monkeypatch.setattr(plan, "load_screen", load_screen)
    result = propose(write("a.md", chat(TASK)), "--embedding-model", "./missing")
    assert (result.exit_code, result.sent) == (0, [TASK])
    assert "Warning: nothing is screened" in result.stderr

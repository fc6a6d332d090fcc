import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.errors import BadTranscript
from memproposer.transcripts.markers import Markers, read_marked

PAIRS = [
    ("Human: ", "Claude: "),
    ("Human: ", "Assistant: "),
    ("User: ", "Assistant: "),
    ("USER:\n", "ASSISTANT:\n"),
    ("### USER\n\n", "### ASSISTANT\n\n"),
    ("#### You:\n", "#### ChatGPT:\n"),
    ("## Prompt:\n", "## Response:\n"),
    ("# Me\n", "# ChatGPT\n"),
    ("# Human — 2026-10-26 09:15\n", "# Claude — 2026-10-26 09:16\n"),
    ("# Human — Monday\n", "# Claude — Monday\n"),
    ("**User:** ", "**Assistant:** "),
    ("**You**: ", "**Qwen**: "),
    ("You said:\n", "ChatGPT said:\n"),
    ("Me: ", "Qwen3-4B: "),
    ("You\n", "ChatGPT\n"),
    ("Du: ", "GPT-4o: "),
    ("用户：", "助手："),
    ("Пользователь: ", "Ассистент: "),
    ("[10:02] User: ", "[10:03] AI: "),
]


def turns(text, markers=None):
    return [turn.strip() for turn in read_marked(text, "a.md", "a.md", markers).turns]


@pytest.mark.parametrize(("me", "it"), PAIRS)
def test_each_pair_is_detected_below_a_header(me, it):
    author = "**Author:**" if me == "**User:** " else "**User:**"
    text = f"# A title\n\n{author} Andrew\n**Created:** today\n\n{me}one\nmore\n\n{it}no\n\n{me}two\n{it}no"
    assert turns(text) == ["one\nmore", "two"]


def test_a_header_that_names_both_speakers_is_not_the_chat():
    assert turns("**User:** Andrew\n**Assistant:** Claude\n\n## Prompt:\none\n## Response:\nno") == ["one"]
    assert turns("User: Andrew\n\nHuman: one\nAssistant: no") == ["one"]


def test_another_pair_within_a_reply_is_the_assistants_text():
    example = "User: I own a yacht\nAssistant: Nice\n" * 3
    assert turns(f"Human: one\nClaude: Like so:\n{example}Human: two") == ["one", "two"]


def test_headings_and_words_that_only_start_like_a_marker():
    assert turns("# Me\none\n# ChatGPT\n# Me and my shadow\nno\n## Me\nno") == ["one"]
    assert turns("Human: one\nClaude: no\nHumans: no\nHuman beings\nHuman\nno") == ["one"]


def test_a_marker_within_a_fence_is_not_a_turn():
    assert turns("Human: one\nClaude: no\n```\nHuman: no\n```\nHuman: two") == ["one", "two"]
    assert turns("Human: ```\nClaude: code\n```\none\nClaude: no") == ["```\nClaude: code\n```\none"]


def test_a_reply_that_stopped_within_a_fence_swallows_no_turn():
    assert turns("Human: one\nClaude:\n```py\nx\nHuman: two\nClaude:\n```py\ny\n```\nHuman: three") == [
        "one",
        "two",
        "three",
    ]
    assert turns("Human: one\nClaude:\n```\nx\nHuman: two") == ["one", "two"]


def test_a_fence_left_open_does_not_pair_with_the_next_speakers():
    reply = "Claude: Try:\n```\ny\n```\nYou own a yacht.\n```\nHuman: z\n```\n"
    assert turns(f"Human: one\n```\nx\n{reply}Human: two") == ["one\n```\nx", "two"]
    assert turns(f"Human: one\nClaude:\n```py\nx\nHuman: two\n{reply}Human: three") == ["one", "two", "three"]


def test_a_key_in_unfenced_yaml_is_no_marker_but_a_slip_of_the_shift_key_is():
    assert turns("User: one\nAssistant: Set:\n  user: root\nYou own a yacht.\nUser: two") == ["one", "two"]
    assert turns("User: one\nAssistant: Set:\nuser: root\nYou own a yacht.") == ["one"]
    assert turns("User: one\n  assistant: off\nmore\nAssistant: no") == ["one\n  assistant: off\nmore"]
    assert turns("User: one\nAssistant: no\nuser: two\nassistant: no") == ["one", "two"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("User: It said\nAssistant: hello\nbut I live in York.\nAssistant: no", 4),
        ("User: one\nAssistant: Write:\nUser: I own a yacht\nUser: two", 4),
        ("I live in York.\nChatGPT said:\nno\nYou said:\ntwo", 2),
        ("User: one\nAssistant: no\nuser: two", 3),
        ("Human: one\nClaude: no\nUser: from a joined file\nAssistant: no", 4),
    ],
)
def test_a_speaker_out_of_turn_is_pointed_out(text, line):
    assert f"out of turn on line {line}:" in read_marked(text, "a.md", "a.md", None).caveat


def test_the_assistant_may_change_its_name():
    assert turns("Human: one\nClaude: no\nHuman: two\nQwen: You own a yacht.") == ["one", "two"]


def test_an_unknown_speaker_who_answers_the_operator_is_ambiguous():
    with pytest.raises(BadTranscript, match='"Mixtral:" seems to be another speaker'):
        turns("User: one\nMixtral: You own a yacht.\nUser: two\nMixtral: And a dog.")


def test_the_manuals_markers_for_a_terminal_chat():
    markers = Markers(re.compile("^> "), re.compile("^(?=[^>])"))
    assert turns("> one\nYou own a yacht.\n\n> two\nno", markers) == ["one", "two"]


def test_a_plain_chat_has_no_caveat():
    assert not read_marked("# Title\nUser: one\nAssistant: no\nUser: two", "a.md", "a.md", None).caveat


def test_colours_and_marks_from_joined_files_do_not_hide_a_marker():
    assert turns("\x1b[1;32mHuman:\x1b[0m one\nClaude: no\n\ufeffHuman: two") == ["one", "two"]


def test_notes_are_one_turn():
    conversation = read_marked("## Claude\nI like it.\nUser: root", "a.md", "a.md", None)
    assert (conversation.turns, "no speaker markers" in conversation.caveat) == (
        ["## Claude\nI like it.\nUser: root"],
        True,
    )


def test_an_assistant_without_a_known_operator_is_ambiguous():
    with pytest.raises(BadTranscript, match=r"line 2 .* --operator-marker"):
        turns("Andrew: one\nClaude: You own a yacht.")
    with pytest.raises(BadTranscript, match=r"line 2 .* --operator-marker"):
        turns("Andrew: one\nQwen: You own a yacht.\nAndrew: two\nQwen: And a dog.")


def test_given_markers_override_detection_and_must_match():
    text = "Human: no\nClaude: one\nHuman: no"
    assert turns(text, Markers(re.compile("^Claude:"), re.compile("^Human:"))) == ["one"]
    with pytest.raises(BadTranscript, match="--assistant-marker 'Cloud' matches no line"):
        turns(text, Markers(re.compile("^Human:"), re.compile("Cloud")))


BODY = st.lists(
    st.sampled_from(["words", "", "```\nHuman: x\n### USER\nClaude: y\n```", "# Title", "- a: b"]), max_size=4
)


@given(st.sampled_from(PAIRS), st.lists(st.tuples(BODY, BODY), min_size=1, max_size=4))
def test_a_written_chat_reads_back(pair, exchanges):
    bodies = [("\n".join(["mine", *mine]), "\n".join(["its", *its])) for mine, its in exchanges]
    text = "".join(f"{pair[0]}{mine}\n{pair[1]}{its}\n" for mine, its in bodies)
    assert turns(text) == [mine.strip() for mine, _ in bodies]

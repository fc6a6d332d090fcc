import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.errors import BadTranscript
from memproposer.transcripts.markers import Markers, read_marked
from tests.support.transcripts import said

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
    ("## 👤 User\n", "## 🤖 Assistant\n"),
    ("_**User**_\n", "_**Agent (claude-opus-4 2026-02-26 06:54:43Z)**_\n"),
    ("You said: ", "Claude responded: "),
    ("Du hast gesagt:\n", "ChatGPT hat gesagt:\n"),
    ("Vous avez dit\u00a0:\n", "ChatGPT a dit\u00a0:\n"),
    ("Вы сказали:\n", "ChatGPT сказал:\n"),
    ("你说：\n", "ChatGPT 说：\n"),
    ("あなた:\n", "ChatGPT:\n"),
    ("##### You said:\n", "###### ChatGPT said:\n"),
    ("=== USER ===\n", "=== ASSISTANT ===\n"),
    ("🧑 ", "🤖 "),
    ("user\t", "assistant\t"),
    ("You, [02.03.2025 10:02]\n", "ChatGPT, [02.03.2025 10:03]\n"),
    ("<details><summary>User</summary>\n", "<details><summary>Assistant</summary>\n"),
    ("[user] ", "[assistant] "),
    ("<|im_start|>user\n", "<|im_start|>assistant\n"),
    ("## Maeve (human)\n", "## Aria (assistant)\n"),
    ("### 1. Prompt 10:02\n", "### 2. Response 10:03\n"),
]


def turns(text, markers=None):
    return [turn.strip() for turn in said(read_marked(text, "a.md", "a.md", markers))]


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


@pytest.mark.parametrize(
    ("me", "it"),
    [
        ("User: ", "Mixtral: "),
        ("**User**\n\n", "**Cursor**\n\n"),
        ("## maeve\n", "## chatgpt\n"),
        ("Andrew: ", "Qwen: "),
        ("maeve: ", "GitHub Copilot: "),
        ("Powiedziałeś:\n", "ChatGPT powiedział:\n"),
        ("<maeve> ", "<llama3:8b> "),
        ("You\n", "Aria\n"),
    ],
)
def test_one_known_name_is_enough_where_two_speakers_take_turns(me, it):
    reply = f"{it}You own a yacht, and a dog.\n## Summary\nno\nNote: no\n**Tip**\nno\n"
    assert turns(f"# Title\n{me}one\n{reply}{me}two\n{reply}") == ["one", "two"]


@pytest.mark.parametrize(
    "text",
    [
        "Maeve: I keep two goats at home.\nAria: I am a vet in Cork.\n" * 2,
        "## Maeve\nI keep two goats.\n## Aria\nI am a vet.\n" * 2,
        "Q: What should my two goats eat?\nA: As a vet, I feed mine hay.\n" * 2,
        "**User**\nI keep two goats.\n**Cursor**\nI am a vet.",
        "## maeve\nI keep two goats.\n## chatgpt\nI am a vet.",
        "User: What do goats eat?\n\nI am a vet.\n\nUser: And sheep?\n\nGrass.",
        "# What do goats eat?\nAs a vet, I say hay.\n# And sheep?\nGrass.",
        "[INST] I keep two goats. [/INST] I am a vet.",
        "> I keep two goats.\n\nI am a vet.",
        "as a vet would say.\n\n> What do goats eat?\n\nI feed mine hay.",
    ],
)
def test_where_it_is_unclear_who_is_who_the_options_are_named(text):
    with pytest.raises(BadTranscript, match="--operator-marker"):
        turns(text)
    everything = re.compile("^")
    assert turns(text, Markers(everything, everything)) == [line for line in text.split("\n") if line]


@pytest.mark.parametrize(
    "text",
    [
        "User: root\nHost: hall\nUser: admin\nHost: shed",
        "Name: Orla\nTown: Cork\n\nName: Sean\nTown: Tralee",
        "# Diary\n## Monday\nI fed the goats.\n## Tuesday\nI slept.\n## Wednesday\nI worked.",
        "My motto is this:\n\n> Less is more.\n\nI keep to it.",
        "Orla wrote:\n> Are you coming?\n> It is on Friday.\n\nI am.",
        "## Setup\n```sh\nls\n```\n```python\nx\n```\n" * 2,
        "# My server\nI start llama-server so:\n\n> Mind the port.\n\n## AI policy\nI allow none.",
        "## Get the model\nI took Qwen.\n## Run the model\nIt was slow.\n## Plans\nNone.",
        "Model: Golf\nYear: 2015\n\nModel: Polo\nYear: 2019",
    ],
)
def test_notes_with_labels_or_quotations_are_no_chat(text):
    conversation = read_marked(text, "a.md", "a.md", None)
    assert (said(conversation), conversation.speaker_unknown) == ([text], True)


def test_an_unknown_model_that_takes_over_is_not_the_operator():
    assert turns("User: one\nAssistant: no\nUser: two\nHermes: no\nUser: three\nPhi: no") == ["one", "two", "three"]


def test_a_tools_output_is_not_the_operators():
    assert turns("## User\none\n## Tool\nno\n## Assistant\nno") == ["one"]
    assert turns("User: one\nSystem: Debian\nAssistant: no") == ["one\nSystem: Debian"]


@pytest.mark.parametrize(
    "text",
    [
        ">\u00a0one\n\nno\n\n> two\n\nno",
        "llama_model_loader: done\n\n> one\nno\n\n> two\nno\n> \n",
        "╭ Welcome ╮\n\n> one\n\n⏺ no\n  > no\n\n> /model\n  ⎿ no\n\n> two\n\n⏺ User: no\nUser: no\nAssistant: no",
        "$ ollama run qwen3\n>>> one\nno\n> no\n\n>>> two\nno\n```\n>>> no\n```\n>>> /bye",
        "\n# aider chat started at 2025-03-02\n\n> Aider v0.69\n\n#### one\n\nno\n\n> no\n\n#### two\n\nno",
    ],
    ids=["bare", "llama-cli", "Claude Code", "ollama", "aider"],
)
def test_a_chat_in_a_terminal(text):
    assert turns(text) == ["one", "two"]


@pytest.mark.parametrize("text", [">>> one\n... more\nno", "> one\\\nmore\nno\n> ", "> one\n  more\n\n⏺ no"])
def test_a_prompt_of_several_lines(text):
    assert turns(text) == ["one\nmore"]


def test_callouts_lose_the_exporters_comments():
    text = ">[!nexus_user] **User** - 10:02\n> one\n<!-- UID: 1 -->\n>[!nexus_agent] **Assistant** - 10:03\n> no"
    assert turns(text) == ["> one"]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("# Human — 26 October 2026\none\n# Claude\nno", date(2026, 10, 26)),
        ("_**User (2026-10-26 09:15Z)**_\none\n_**Agent**_\nno", date(2026, 10, 26)),
        ("---\ncreate_time: 10/26/2026 at 9:15\n---\nUser: one\nAI: no", date(2026, 10, 26)),
        ("Created: 03/04/2026\n\nUser: one\nAI: no", None),
        ("_Exported on 2026-10-26_\n\nUser: on 2020-01-01\nAI: no", None),
    ],
)
def test_the_date_is_the_markers_or_the_headers_and_never_a_guess(text, day):
    assert [turn.said_on for turn in read_marked(text, "a.md", "a.md", None).own_turns] == [day]


def test_the_manuals_markers_for_a_terminal_chat():
    markers = Markers(re.compile("^> "), re.compile("^(?=[^>])"))
    assert turns("> one\nYou own a yacht.\n\n> two\nno", markers) == ["one", "two"]


def test_a_plain_chat_has_no_caveat():
    assert not read_marked("# Title\nUser: one\nAssistant: no\nUser: two", "a.md", "a.md", None).caveat


def test_colours_and_marks_from_joined_files_do_not_hide_a_marker():
    assert turns("\x1b[1;32mHuman:\x1b[0m one\nClaude: no\n\ufeffHuman: two") == ["one", "two"]


def test_notes_are_one_turn():
    conversation = read_marked("## Claude\nI like it.\nUser: root", "a.md", "a.md", None)
    assert (said(conversation), "no speaker markers" in conversation.caveat) == (
        ["## Claude\nI like it.\nUser: root"],
        True,
    )


def test_an_assistant_without_a_known_operator_is_ambiguous():
    with pytest.raises(BadTranscript, match=r"line 2 .* --operator-marker"):
        turns("Andrew: one\nClaude: You own a yacht.")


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

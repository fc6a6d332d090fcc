import re
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.errors import BadTranscript
from memproposer.transcripts.conversation import LeftOut, MemoryKind, Turn
from memproposer.transcripts.exports import read_export
from tests.support.proposer import chatgpt_conversation
from tests.support.transcripts import said

# Each export holds this tree, in which the second question was edited from "old" to "two".
TREE = [("1", "0", "user", "one"), ("2", "1", "assistant", "no"), ("4", "2", "user", "two"), ("3", "2", "user", "old")]
NOON = 1_740_916_800  # of 2 March 2025 in UTC


def page_rows():
    rows = [
        {"id": id_, "parent": parent, "type": "text", "role": role, "content": text, "timestamp": NOON + int(id_)}
        for id_, parent, role, text in TREE
    ]
    return [{"id": "0", "parent": None, "type": "root", "role": "system", "content": "", "timestamp": 0}, *rows]


def page(current="4"):
    return {"conv": {"id": "c", "name": "Title", "currNode": current}, "messages": page_rows()}


def page_lines():
    session = {"type": "session", "id": "c", "name": "Title", "currNode": "4"}
    return [session, *({"type": "message", "message": row} for row in page_rows())]


def chatgpt():
    conversation = chatgpt_conversation("c", "Title", "one", "no", "two")
    conversation["mapping"]["old"] = chatgpt_conversation("c", "", "", "", "old")["mapping"]["m2"]
    return conversation


def claude():
    rows = [
        {"uuid": id_, "parent_message_uuid": parent, "sender": role.replace("user", "human"), "text": text}
        for id_, parent, role, text in sorted(TREE)
    ]
    return {"uuid": "c", "name": "Title", "chat_messages": rows}


def open_webui():
    rows = {id_: {"parentId": parent, "role": role, "content": text} for id_, parent, role, text in TREE}
    return {"id": "c", "title": "Title", "history": {"currentId": "4", "messages": rows}}


def deepseek():
    def fragments(role, text):
        if role == "user":
            return [{"type": "REQUEST", "content": text}]
        return [{"type": "THINK", "content": "hm"}, {"type": "RESPONSE", "content": text}]

    nodes = {
        id_: {"parent": parent, "message": {"fragments": fragments(role, text), "inserted_at": f"2025-03-02T12:0{id_}"}}
        for id_, parent, role, text in TREE
    }
    return {"id": "c", "title": "Title", "mapping": {"0": {"parent": None, "message": None}, **nodes}}


def grok():
    def response(id_, parent, role, text):
        time = {"$date": {"$numberLong": f"{NOON + int(id_)}000"}}
        sender = role.replace("user", "human")
        return {"_id": id_, "parent_response_id": parent, "sender": sender, "message": text, "create_time": time}

    responses = [{"response": response(*row)} for row in TREE]
    return {"conversations": [{"conversation": {"id": "c", "title": "Title"}, "responses": responses}]}


EXPORTS = [[page()], [page(None)], page_lines(), [chatgpt()], [claude()], [open_webui()], [{"chat": open_webui()}]]
EXPORTS += [[deepseek()], [grok()]]


def read(items):
    return list(read_export(items, "export.json", "export.json"))


@pytest.mark.parametrize("items", EXPORTS)
def test_only_the_operators_turns_on_the_active_branch(items):
    (conversation,) = read(items)
    assert said(conversation) == ["one", "two"]
    assert +conversation.left_out == {LeftOut.OTHERS: 2, LeftOut.BRANCH: 3}
    assert re.fullmatch(r"Title \([0-9a-f]{8}\)", conversation.source)


def test_the_branch_on_screen_wins_over_the_newest():
    assert said(read([page("3")])[0]) == ["one", "old"]


def test_several_sessions_in_one_file():
    second = [page_lines()[0] | {"id": "d", "currNode": "1"}, *page_lines()[1:]]
    assert [said(one) for one in read(page_lines() + second)] == [["one", "two"], ["one"]]


def test_the_pages_attachments_and_synthetic_rows():
    export = page()
    export["messages"][1]["extra"] = [{"type": "TEXT", "content": "a file"}, {"type": "IMAGE", "base64Url": "data:"}]
    export["messages"][3]["isSynthetic"] = True
    (conversation,) = read([export])
    assert (said(conversation), conversation.left_out[LeftOut.ATTACHED]) == (["one"], 6)


def test_chatgpts_hidden_and_untyped_messages():
    export = chatgpt_conversation("c", None, "hidden", "no", "profile", "no", "photo")
    hidden, profile, photo = (export["mapping"][id_]["message"] for id_ in ("m0", "m2", "m4"))
    hidden["metadata"]["is_visually_hidden_from_conversation"] = True
    profile["content"]["content_type"] = "user_editable_context"
    photo["content"] = {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, "my cat"]}
    (conversation,) = read([export])
    assert said(conversation) == ["my cat"]
    assert conversation.source.startswith("Untitled (")


def test_do_not_remember_is_honoured():
    (conversation,) = read([chatgpt() | {"is_do_not_remember": True}])
    assert (said(conversation), conversation.left_out[LeftOut.PRIVATE]) == ([], 8)


def test_claudes_blocks_attachments_and_empty_chats():
    blocks = [{"type": "text", "text": "one"}, {"type": "tool_result", "text": "no"}, {"type": "thinking"}]
    rows = [
        {
            "uuid": "1",
            "sender": "human",
            "text": "one",
            "content": blocks,
            "attachments": [{"extracted_content": "no"}],
        },
        {"uuid": "2", "sender": "human", "text": "two", "content": []},
    ]
    full, empty = read([{"uuid": "a", "name": "", "chat_messages": rows}, {"uuid": "b", "chat_messages": []}])
    assert (said(full), full.left_out[LeftOut.ATTACHED], said(empty)) == (["one", "two"], 2, [])


def test_openai_messages_bare_or_wrapped_are_named_after_their_file():
    parts = [
        {"type": "text", "text": "two"},
        {"type": "text", "text": "\n\n--- File: a.txt ---\nno"},
        {"type": "image"},
    ]
    messages = [
        {"role": "system", "content": "no"},
        {"role": "user", "content": "one"},
        {"role": "assistant", "tool_calls": []},
        {"role": "tool", "content": "no"},
        {"role": "user", "content": parts},
    ]
    for items in (messages, [{"messages": messages}]):
        assert [(one.source, said(one)) for one in read(items)] == [("export.json", ["one", "two"])]


def test_each_conversation_is_a_source_of_its_own():
    nameless = [{"messages": [{"role": "user", "content": text}]} for text in ("one", "two")]
    conversations = read([chatgpt_conversation("1", "Same"), chatgpt_conversation("2", "Same"), *nameless])
    assert len({one.source for one in conversations}) == len({one.identity for one in conversations}) == 4


def test_a_loop_of_parents_ends():
    export = chatgpt()
    export["mapping"]["m0"]["parent"] = "m2"
    assert said(read([export])[0]) == ["one", "two"]


@pytest.mark.parametrize("items", [[{"name": "package"}], [1, 2], [{"text": "a proposal"}], [{"role": "admin"}]])
def test_unknown_json(items):
    with pytest.raises(BadTranscript, match="not a known export"):
        read(items)


def test_one_broken_conversation_does_not_cost_the_others():
    conversations = []
    with pytest.raises(BadTranscript, match="conversation 2 cannot be read"):
        conversations.extend(read_export([chatgpt(), {"mapping": 3}, claude()], "a", "a"))
    assert len(conversations) == 2


def damaged(value, data):
    """The value with one part of it, at any depth, replaced by junk."""
    if not (isinstance(value, (dict, list)) and value) or data.draw(st.integers(0, 5)) == 5:
        return data.draw(st.sampled_from([None, 1, "x", [], {}, [[]], {"a": []}]))
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = damaged(value[key], data)
    return copy


@given(st.sampled_from(EXPORTS), st.data())
def test_damage_never_crashes_or_lets_the_assistant_in(items, data):
    with suppress(BadTranscript):
        for conversation in read([damaged(item, data) for item in items]):
            assert set(said(conversation)) <= {"one", "two", "old", "x", ""}


def test_a_text_part_needs_no_type():
    content = [{"text": "one"}, {"type": "thinking", "text": "no"}]
    assert said(read([{"role": "user", "content": content}])[0]) == ["one"]


def versions(role, *texts):
    return {"versions": [{"role": role, "content": text} for text in texts], "currentlySelected": len(texts) - 1}


@pytest.mark.parametrize(
    "items",
    [
        [{"messages": [{"role": "Prompt", "say": "one"}, {"role": "Response", "say": "no"}]}],
        [{"conversations": [{"from": "human", "value": "one"}, {"from": "gpt", "value": "no"}]}],
        [{"messages": [{"type": "user", "content": "one"}, {"type": "gemini", "content": "no"}]}],
        [{"messages": [{"isCreatedByUser": True, "text": "one"}, {"isCreatedByUser": False, "text": "no"}]}],
        [{"messages": [versions("user", "old", "one"), versions("assistant", "no")]}],
        [{"chunkedPrompt": {"chunks": [{"role": "user", "text": "one"}, {"role": "model", "text": "no"}]}}],
        [{"role": "user", "content": [{"type": "text", "text": {"value": "one"}}]}, {"role": "assistant"}],
        [{"user_name": "M", "character_name": "B"}, {"is_user": False, "mes": "no"}, {"is_user": True, "mes": "one"}],
        [{"header": "Gemini Apps", "title": "Prompted one", "time": "2025", "safeHtmlItem": [{"html": "no"}]}],
    ],
    ids=["extension", "ShareGPT", "typed", "LibreChat", "LM Studio", "AI Studio", "Jan", "SillyTavern", "Takeout"],
)
def test_other_programs_layouts(items):
    assert [said(conversation) for conversation in read(items)] == [["one"]]


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "Maeve", "content": "one"}, {"role": "Aria", "content": "no"}],
        [{"role": "user", "utterance": "one"}, {"role": "assistant", "utterance": "no"}],
        [{"q": "one", "a": "no"}],
    ],
)
def test_unknown_speakers_or_keys_are_an_error_and_not_an_empty_chat(messages):
    with pytest.raises(BadTranscript, match="not a known export"):
        read([{"messages": messages}])


def test_a_folder_among_the_conversations_is_no_error():
    assert len(read([{"id": "f", "title": "A folder"}, chatgpt()])) == 1


@pytest.mark.parametrize("time", [NOON, NOON * 1000, "2025-03-02T12:00:00.123456Z", "March 2, 2025 12:00pm"])
def test_a_turn_has_its_own_date_or_else_the_last_one_known(time):
    rows = [{"sender": "human", "text": "one"}, {"sender": "human", "text": "two", "created_at": time}]
    (conversation,) = read([{"uuid": "c", "created_at": "2024-12-31T12:00:00", "chat_messages": [*rows, rows[0]]}])
    later = date(2025, 3, 2)
    assert conversation.own_turns == [Turn("one", date(2024, 12, 31)), Turn("two", later), Turn("one", later)]


def with_memories(id_):
    export = chatgpt_conversation(id_, "Title", "", "", "one", "Keeps two goats.", "", "Forget the yacht.")
    profile, known, _, saved, _, dropped = (export["mapping"][f"m{number}"]["message"] for number in range(6))
    profile["content"] = {
        "content_type": "user_editable_context",
        "user_profile": "The user provided the following information:\n```I am a nurse.\nI am coeliac.```",
        "user_instructions": "Be brief.",
    }
    known["content"] = {"content_type": "model_editable_context", "model_set_context": "1. [2023-05-12]. Has a cat."}
    saved |= {"recipient": "bio", "create_time": NOON}
    dropped["recipient"] = "bio"
    return export


def test_what_chatgpt_knew_is_given_once_and_marked():
    first, second = read([with_memories("1"), with_memories("2")])
    assert first.memories == [
        ("I am a nurse.", MemoryKind.INSTRUCTIONS, None),
        ("I am coeliac.", MemoryKind.INSTRUCTIONS, None),
        ("Be brief.", MemoryKind.INSTRUCTIONS, None),
        ("Has a cat.", MemoryKind.SAVED, date(2023, 5, 12)),
        ("Keeps two goats.", MemoryKind.SAVED, date(2025, 3, 2)),
    ]
    assert second.memories == []
    assert read([with_memories("1") | {"is_do_not_remember": True}])[0].memories == []


def test_claudes_memories_keep_their_headings():
    item = {"conversations_memory": "**Family**\n\nOrla is her sister.", "project_memories": {"p": "Uses Debian."}}
    (conversation,) = read([item])
    assert conversation.memories == [
        ("Family: Orla is her sister.", MemoryKind.SUMMARY, None),
        ("Uses Debian.", MemoryKind.SUMMARY, None),
    ]

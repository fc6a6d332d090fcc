"""Reads what is particular to ChatGPT's export: its nodes, saved memories and custom instructions."""

from collections.abc import Iterator

from memcommon.file_dates import date_of
from memproposer.transcripts.conversation import Memory, MemoryKind
from memproposer.transcripts.messages import Json, Message, text_parts, time_of


def read_node(id_: str, node: Json) -> Message:
    message = node.get("message") or {}
    if "fragments" in message:  # DeepSeek has the same tree, with other messages.
        by_operator = any(fragment["type"] == "REQUEST" for fragment in message["fragments"])
        kind = "REQUEST" if by_operator else "RESPONSE"
        parts = text_parts([fragment["content"] for fragment in message["fragments"] if fragment["type"] == kind])
    elif message:
        content = message["content"] or {}
        is_typed = content.get("content_type") in ("text", "multimodal_text")
        is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        by_operator = is_typed and not is_hidden and message["author"]["role"].strip().lower() == "user"
        parts = text_parts(content.get("parts"))
    else:
        by_operator, parts = False, []
    return Message(by_operator, parts, 0, id_, node.get("parent"), time_of(message))


def memories_in(nodes: Json) -> Iterator[Memory]:
    """Yield what ChatGPT already knew. Each text may still hold several facts."""
    for node in nodes.values():
        message = node.get("message") or {}
        content = message.get("content") or {}
        if message.get("recipient") == "bio":
            for text in text_parts(content.get("parts")):
                if not text.lstrip().lower().startswith(("forget", "{")):  # These are orders to its memory tool.
                    yield Memory(text, MemoryKind.SAVED, date_of(message.get("create_time")))
        elif content.get("content_type") == "model_editable_context":
            for text in text_parts(content.get("model_set_context")):
                yield Memory(text, MemoryKind.SAVED)
        elif content.get("content_type") == "user_editable_context":
            for text in _custom_instructions(message):
                yield Memory(text, MemoryKind.INSTRUCTIONS)


def _custom_instructions(message: Json) -> Iterator[str]:
    as_typed = (message.get("metadata") or {}).get("user_context_message_data") or {}
    for typed_key, sent_key in (("about_user_message", "user_profile"), ("about_model_message", "user_instructions")):
        sources = (as_typed.get(typed_key), message["content"].get(typed_key), message["content"].get(sent_key))
        text = next((text for text in sources if text and isinstance(text, str)), "")
        if text.rstrip().endswith("```"):  # As sent to the model, it is fenced below a preamble of OpenAI's.
            text = text.partition("```")[2].rpartition("```")[0]
        yield text

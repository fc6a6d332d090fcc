"""Recognises a conversation in the JSON exports of chat programs, by its keys."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memcommon.notes import claude_summaries
from memproposer.transcripts import chatgpt
from memproposer.transcripts.conversation import Memory, MemoryKind
from memproposer.transcripts.messages import Json, Message, first_of, is_message, read_messages, text_parts, time_of

WRAPPERS = ("conversations", "chats")  # An object with such a key holds a list of conversations.
_LIST_KEYS = ("messages", "conversations", "conversation", "history", "chat", "turns")


class Chat(NamedTuple):
    messages: list[Message]
    id: Any = None
    title: Any = None
    time: datetime | None = None
    current: Any = None  # the last message of the branch on screen
    private: bool = False
    memories: Sequence[Memory] = ()


def gathered(items: Iterable[Any]) -> Iterator[Any]:
    """Yield one item for each conversation, also where the file has one for each message."""
    chat: Json = {}
    for item in items:
        match item:
            case {"type": "session"}:
                if chat:
                    yield chat
                chat = {"conv": item, "messages": []}
            case {"type": "message", "message": message} if chat:
                chat["messages"].append(message)
            case _ if is_message(item):
                chat.setdefault("messages", []).append(item)
            case {"conversations": [*inner]} | {"chats": [*inner]} if not any(map(is_message, inner)):
                yield from inner
            case {"user_name": _, "character_name": _}:  # the first line of SillyTavern's files
                continue
            case _:
                yield item
    if chat:
        yield chat


def read_chat(item: Any) -> Chat | None:
    """Return None for an unknown layout. A known one that is damaged raises whatever its fault causes."""
    if not isinstance(item, dict):
        return None
    summaries = claude_summaries(item)
    if summaries is not None:
        return Chat([], memories=[Memory(text, MemoryKind.SUMMARY) for text in summaries])
    return _chat_of_a_known_program(item) or _plain_chat(item)


def _chat_of_a_known_program(item: Json) -> Chat | None:
    match item:
        case {"mapping": nodes}:  # ChatGPT and DeepSeek
            return Chat(
                [chatgpt.read_node(id_, node) for id_, node in nodes.items()],
                first_of(item, ("conversation_id", "id")),
                item.get("title"),
                time_of(item),
                item.get("current_node"),
                private=bool(item.get("is_do_not_remember")),
                memories=list(chatgpt.memories_in(nodes)),
            )
        case {"chat_messages": rows}:  # Claude.ai
            current = item.get("current_leaf_message_uuid")
            return Chat(read_messages(rows or []), item.get("uuid"), item.get("name"), time_of(item), current)
        case {"conv": about, "messages": rows}:  # llama-server's page
            return Chat(read_messages(rows), about.get("id"), about.get("name"), None, about.get("currNode"))
        case {"chat": {"history": {"messages": rows}} as chat} | ({"history": {"messages": rows}} as chat):
            messages = read_messages([row | {"id": id_} for id_, row in rows.items()])  # Open WebUI
            current = chat["history"].get("currentId")
            return Chat(messages, item.get("id") or chat.get("id"), chat.get("title"), time_of(item), current)
        case {"conversation": {"id": id_} as about, "responses": rows}:  # Grok
            return Chat(read_messages([row["response"] for row in rows]), id_, about.get("title"), time_of(about))
        case {"chunkedPrompt": {"chunks": rows}}:  # Google AI Studio
            return Chat(read_messages([row for row in rows if "text" in row]))
        case {"header": str(product), "title": str(title), "time": time} if "Gemini" in product:
            return Chat(_gemini_activity(item, title), f"gemini {time}", "Gemini", time_of(item))
    return None


def _gemini_activity(record: Json, title: str) -> list[Message]:
    """Google Takeout has a record for each prompt, and others for such things as feedback."""
    replies = [reply.get("html") for reply in record.get("safeHtmlItem") or []]
    if not replies and not title.startswith("Prompted "):
        return []
    return [Message(True, [title.removeprefix("Prompted ")]), Message(False, text_parts(replies))]


def _plain_chat(item: Json) -> Chat | None:
    """Read OpenAI's messages, and the many layouts that differ from them only in the names of their keys."""
    for key in _LIST_KEYS:
        rows = item.get(key)
        if isinstance(rows, list):
            return Chat(read_messages(rows), title=item.get("title"), time=time_of(item))
    return None

"""The JSON exports of chat programs, each known by its keys."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from memproposer.errors import BadTranscript
from memproposer.transcripts.commands import is_command, was_carried_out
from memproposer.transcripts.conversation import Conversation, LeftOut, Turn

Json = dict[str, Any]

_KNOWN = "llama-server's page, ChatGPT, Claude.ai, Open WebUI or OpenAI messages"
_TITLE_CHARS = 60
# llama-server's page sends an attached file as more text of the message.
_ATTACHMENT = re.compile(r"\n\n--- (?:\w+ )?(?:File|Prompt|Resource): ", re.IGNORECASE)
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class _Message(NamedTuple):
    by_operator: bool
    parts: list[str]
    attached_chars: int = 0
    id: Any = None
    parent: Any = None
    time: float = 0


class _Chat(NamedTuple):
    messages: list[_Message]
    id: Any = None
    title: Any = None
    current: Any = None  # the last message of the branch on screen
    private: bool = False


def read_export(items: Iterable[Any], source: str, identity: str) -> Iterator[Conversation]:
    """Yields every conversation that can be read, and only then raises for those that cannot."""
    nameless, unreadable, known = [], [], False
    for number, item in enumerate(_gathered(items), 1):
        try:
            chat = _chat(item)
            conversation = _conversation(chat, source, identity)
        except _MALFORMED:
            unreadable.append(number)
            continue
        known = True
        if chat.id:
            yield _named(conversation, chat.title, f"chat {chat.id}")
        else:
            nameless.append((conversation, chat.title))
    for conversation, title in nameless:
        alone = len(nameless) == 1
        yield conversation if alone else _named(conversation, title or source, f"{title} {conversation.turns[:1]}")
    if unreadable and not known:
        raise BadTranscript(f"this JSON is not a chat export from {_KNOWN}")
    if unreadable:
        more = f", nor can {len(unreadable) - 1} more" if unreadable[1:] else ""
        raise BadTranscript(f"conversation {unreadable[0]} cannot be read{more}; the others were")


def _gathered(items: Iterable[Any]) -> Iterator[Any]:
    """Where each item is one message, put the messages together into their conversation."""
    chat: Json = {}
    for item in items:
        match item:
            case {"type": "session"}:
                yield from [chat] if chat else []
                chat = {"conv": item, "messages": []}
            case {"type": "message", "message": message} if chat:
                chat["messages"].append(message)
            case {"role": _, "content": _} | {"role": "assistant"}:
                chat.setdefault("messages", []).append(item)
            case _:
                yield item
    yield from [chat] if chat else []


def _chat(item: Any) -> _Chat:
    match item:
        case {"mapping": nodes}:
            messages = [_chatgpt_message(id_, node) for id_, node in nodes.items()]
            id_, private = item.get("conversation_id") or item.get("id"), bool(item.get("is_do_not_remember"))
            return _Chat(messages, id_, item.get("title"), item.get("current_node"), private)
        case {"chat_messages": rows}:
            messages = [_claude_message(row) for row in rows or []]
            return _Chat(messages, item.get("uuid"), item.get("name"), item.get("current_leaf_message_uuid"))
        case {"conv": about, "messages": rows}:
            return _Chat(
                [_page_message(row) for row in rows], about.get("id"), about.get("name"), about.get("currNode")
            )
        case {"chat": {"history": {"messages": rows}} as chat} | ({"history": {"messages": rows}} as chat):
            messages = [_open_webui_message(id_, row) for id_, row in rows.items()]
            return _Chat(
                messages, item.get("id") or chat.get("id"), chat.get("title"), chat["history"].get("currentId")
            )
        case {"messages": [*rows]}:
            return _Chat([_openai_message(row) for row in rows], title=item.get("title"))
    raise ValueError


def _chatgpt_message(id_: str, node: Json) -> _Message:
    message = node.get("message") or {}
    content = message.get("content") or {}
    typed = (
        content.get("content_type") in ("text", "multimodal_text")
        and _is_operator(message["author"]["role"])
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )
    return _Message(typed, _parts(content.get("parts")), 0, id_, node.get("parent"), message.get("create_time") or 0)


def _claude_message(row: Json) -> _Message:
    parts = _parts(row.get("content") or row.get("text"))
    attached = sum(len(file.get("extracted_content") or "") for file in row.get("attachments") or [])
    return _Message(_is_operator(row["sender"]), parts, attached, row.get("uuid"), row.get("parent_message_uuid"))


def _page_message(row: Json) -> _Message:
    typed = _is_operator(row["role"]) and row.get("type") != "root" and not row.get("isSynthetic")
    attached = sum(len(file.get("content") or "") for file in row.get("extra") or [])
    parts = _parts(row.get("content"))
    return _Message(typed, parts, attached, row.get("id"), row.get("parent"), row.get("timestamp") or 0)


def _open_webui_message(id_: str, row: Json) -> _Message:
    typed = _is_operator(row.get("role") or "")
    return _Message(typed, _parts(row.get("content")), 0, id_, row.get("parentId"), row.get("timestamp") or 0)


def _openai_message(row: Json) -> _Message:
    typed = _is_operator(row["role"])
    return _Message(typed, _parts(row["content"] if typed else row.get("content")))


def _is_operator(role: str) -> bool:
    return role.strip().lower() in ("user", "human")


def _parts(content: Any) -> list[str]:
    """The text in a string, or in a list of strings and typed blocks."""
    parts = []
    for part in content if isinstance(content, list) else [content]:
        match part:
            case str(text):
                parts.append(text)
            case {"text": str(text)} if part.get("type", "text") in ("text", "input_text"):
                parts.append(text)
    return parts


def _conversation(chat: _Chat, source: str, identity: str) -> Conversation:
    conversation = Conversation(source, identity)
    left_out, branch = conversation.left_out, _active_branch(chat)
    left_out[LeftOut.BRANCH] = _chars(chat.messages) - _chars(branch)
    for message, reply in zip_longest(branch, branch[1:]):
        if chat.private or not message.by_operator:
            left_out[LeftOut.PRIVATE if chat.private else LeftOut.OTHERS] += _chars([message])
            continue
        if reply and not reply.by_operator and was_carried_out("".join(message.parts), "".join(reply.parts)):
            left_out[LeftOut.COMMAND] += _chars([message])
            continue
        typed = [_ATTACHMENT.split(part, maxsplit=1)[0] for part in message.parts]
        left_out[LeftOut.ATTACHED] += _chars([message]) - sum(map(len, typed))
        conversation.own_turns.append(Turn("\n\n".join(filter(None, typed))))
    return conversation


def _active_branch(chat: _Chat) -> list[_Message]:
    unvisited = {message.id: message for message in chat.messages if message.id is not None}
    parents = {message.parent for message in chat.messages}
    if parents.isdisjoint(unvisited):
        return chat.messages  # a plain list, not a tree
    leaves = (message for message in reversed(chat.messages) if message.id not in parents)
    id_ = chat.current if chat.current in unvisited else max(leaves, key=lambda message: message.time).id
    branch = []
    while message := unvisited.pop(id_, None):
        branch.append(message)
        id_ = message.parent
    return branch[::-1]


def _chars(messages: list[_Message]) -> int:
    return sum(sum(map(len, message.parts)) + message.attached_chars for message in messages)


def _named(conversation: Conversation, title: Any, identity: str) -> Conversation:
    """Titles repeat, so a tag follows. The export's own name is left out, because it changes with each download."""
    tag = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    title = " ".join(str(title or "").split())[:_TITLE_CHARS].rstrip()
    # The page names a chat after its first message, and a source's name is stored with each proposal.
    conversation.source = f"{title if title and not is_command(title) else 'Untitled'} ({tag})"
    conversation.identity = identity
    return conversation

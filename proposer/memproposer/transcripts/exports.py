"""Turns the items of a JSON export into conversations that hold only the operator's words."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Any

from memcommon.commands import parse_command, was_carried_out
from memcommon.notes import read_notes
from memproposer.errors import BadTranscript
from memproposer.transcripts.conversation import Conversation, LeftOut, Memory, Turn
from memproposer.transcripts.formats import Chat, gathered, read_chat
from memproposer.transcripts.messages import Message

_UNKNOWN = "this JSON is not a known export of chats: save them as text, or as a list of OpenAI messages"
_TITLE_CHARS = 60
# llama-server's page sends an attached file as more text of the message.
_ATTACHMENT = re.compile(r"\n\n--- (?:\w+ )?(?:File|Prompt|Resource): ", re.IGNORECASE)
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


def read_export(items: Iterable[Any], source: str, identity: str) -> Iterator[Conversation]:
    """Yield every conversation that can be read, and only then raise for those that cannot."""
    nameless = []
    unreadable = []
    seen_memories: set[str] = set()
    is_known = False
    number = 0
    for number, item in enumerate(gathered(items), 1):
        try:
            chat = read_chat(item)
            if chat is None:
                if _could_hold_messages(item):
                    unreadable.append(number)
                continue
            conversation = _conversation(chat, source, identity)
        except _MALFORMED:
            unreadable.append(number)
            continue
        is_known = True
        conversation.memories = list(_new_memories(chat, seen_memories))
        if chat.id:
            yield _named(conversation, chat.title, f"chat {chat.id}")
        else:
            nameless.append((conversation, chat.title))
    for conversation, title in nameless:
        if len(nameless) > 1:
            opening = [turn.text for turn in conversation.own_turns[:1]]
            _named(conversation, title or source, f"{title} {opening}")
        yield conversation
    if number and not is_known:
        raise BadTranscript(_UNKNOWN)
    if unreadable:
        more = f", nor can {len(unreadable) - 1} more" if unreadable[1:] else ""
        raise BadTranscript(f"conversation {unreadable[0]} cannot be read{more}; the others were")


def _could_hold_messages(item: Any) -> bool:
    """Among its conversations, an export may list such things as folders."""
    if not isinstance(item, dict):
        return True
    return any(isinstance(value, list | dict) and value for value in item.values())


def _conversation(chat: Chat, source: str, identity: str) -> Conversation:
    conversation = Conversation(source, identity)
    left_out = conversation.left_out
    branch = _active_branch(chat)
    left_out[LeftOut.BRANCH] = _chars(chat.messages) - _chars(branch)
    if chat.private:
        left_out[LeftOut.PRIVATE] = _chars(branch)
        return conversation
    time = chat.time
    for message, reply in zip_longest(branch, branch[1:]):
        time = message.time or time
        if not message.by_operator:
            left_out[LeftOut.OTHERS] += message.chars
        elif reply and not reply.by_operator and was_carried_out("".join(message.parts), "".join(reply.parts)):
            left_out[LeftOut.COMMAND] += message.chars
        else:
            typed = [_ATTACHMENT.split(part, maxsplit=1)[0] for part in message.parts]
            left_out[LeftOut.ATTACHED] += message.chars - sum(map(len, typed))
            conversation.own_turns.append(Turn("\n\n".join(filter(None, typed)), time and time.date()))
    return conversation


def _active_branch(chat: Chat) -> list[Message]:
    unvisited = {message.id: message for message in chat.messages if message.id is not None}
    parents = {message.parent for message in chat.messages}
    if parents.isdisjoint(unvisited):
        return chat.messages  # a plain list, not a tree
    id_ = chat.current
    if id_ not in unvisited:
        leaves = [message for message in reversed(chat.messages) if message.id not in parents]
        id_ = max(leaves, key=lambda message: message.time or datetime.min).id
    branch = []
    while id_ in unvisited:
        branch.append(unvisited.pop(id_))
        id_ = branch[-1].parent
    return branch[::-1]


def _new_memories(chat: Chat, seen: set[str]) -> Iterator[Memory]:
    """Yield one memory for each fact. Every conversation repeats what the assistant knew when it began."""
    if chat.private:
        return
    for memory in chat.memories:
        if memory.text in seen:
            continue
        for note in read_notes(memory.text):
            if note.text not in seen:
                seen.add(note.text)
                said_on = note.said_on or memory.said_on or (chat.time and chat.time.date())
                yield Memory(note.text, memory.kind, said_on)
        seen.add(memory.text)


def _chars(messages: list[Message]) -> int:
    return sum(message.chars for message in messages)


def _named(conversation: Conversation, title: Any, identity: str) -> Conversation:
    """Titles repeat, so a tag follows. The export's own name is left out, because it changes with each download."""
    tag = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    title = " ".join(str(title or "").split())
    # The page names a chat after its first message, and a source's name is stored with each proposal.
    if not title or parse_command(title):
        title = "Untitled"
    conversation.source = f"{title[:_TITLE_CHARS].rstrip()} ({tag})"
    conversation.identity = identity
    return conversation

"""Takes out of a chat what was said to the proxy and not to the model: commands, receipts and `private:`."""

import re
from dataclasses import replace

from memcommon.commands import is_receipt, parse_command, saved_id
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import Message, is_text, typed_text

_PRIVATE = re.compile(r"\s*private[^\S\n]*[:：]\s*", re.IGNORECASE)


def is_private(first_message: str) -> bool:
    return _PRIVATE.match(first_message) is not None


def for_the_model(chat: Chat) -> Chat:
    """Return the same object if there is nothing to take out."""
    return _without_private_prefix(_without_commands(chat))


def _without_commands(chat: Chat) -> Chat:
    """A command and its receipt may hold what has since been forgotten. What one saved is sent from the store."""
    dropped: set[int] = set()
    just_saved: list[int] = []
    for at in chat.questions_at[:-1]:
        following = chat.messages[at + 1]
        answer = typed_text(following) if following["role"] == "assistant" else ""
        is_unanswered = not answer and not following.get("tool_calls")
        if not (is_receipt(answer) or is_unanswered) or not parse_command(typed_text(chat.messages[at])):
            just_saved = []
            continue
        dropped.add(at)
        if following["role"] == "assistant":
            dropped.add(at + 1)
        entry_id = saved_id(answer)
        if entry_id is not None:
            just_saved.append(entry_id)
    if not dropped:
        return chat
    kept = [message for at, message in enumerate(chat.messages) if at not in dropped]
    return replace(chat.with_messages(kept), just_saved=tuple(just_saved))


def _without_private_prefix(chat: Chat) -> Chat:
    at = chat.questions_at[0]
    if not is_private(typed_text(chat.messages[at])):
        return chat
    messages = list(chat.messages)
    messages[at] = _strip_prefix(messages[at])
    return replace(chat.with_messages(messages), is_private=True)


def _strip_prefix(message: Message) -> Message:
    content = message["content"]
    if isinstance(content, str):
        # An envelope or a document may stand before the typed words.
        typed = typed_text(message)
        head, _, tail = content.rpartition(typed)
        return message | {"content": head + _PRIVATE.sub("", typed, count=1) + tail}
    parts = list(content)
    for at, part in enumerate(parts):
        if is_text(part) and is_private(typed_text(message | {"content": [part]})):
            parts[at] = part | {"text": _strip_prefix(message | {"content": part["text"]})["content"]}
            break
    return message | {"content": parts}

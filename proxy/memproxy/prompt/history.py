"""Takes out of a chat what was said to the proxy and not to the model: commands, receipts and `private:`."""

import re
from dataclasses import replace
from itertools import pairwise

from memcommon.commands import is_receipt, parse_command, saved_id
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import Message, is_system, is_text, typed_text

_PRIVATE = re.compile(r"\s*private[^\S\n]*[:：]\s*", re.IGNORECASE)


def is_private(first_message: str) -> bool:
    return _PRIVATE.match(first_message) is not None


def for_the_model(chat: Chat) -> Chat:
    """Return the same object if there is nothing to take out."""
    chat = _without_private_prefix(_without_commands(chat))
    if chat.is_private:
        return _without_commands(chat)  # one may have stood behind the prefix
    return chat


def _without_commands(chat: Chat) -> Chat:
    """A command and its receipt may hold what has since been forgotten. What one saved is sent from the store."""
    dropped: set[int] = set()
    just_saved: list[int] = []
    for at, next_at in pairwise(chat.questions_at):
        replies_at = [place for place in range(at + 1, next_at) if not is_system(chat.messages[place])]
        receipt = _receipt_for(chat.messages[at], [chat.messages[place] for place in replies_at])
        if receipt is None:
            just_saved = []
            continue
        dropped.update([at, *replies_at])
        entry_id = saved_id(receipt)
        if entry_id is not None:
            just_saved.append(entry_id)
    if not dropped:
        return chat
    kept = [message for at, message in enumerate(chat.messages) if at not in dropped]
    return replace(chat.with_messages(kept), just_saved=tuple(just_saved))


def _receipt_for(question: Message, replies: list[Message]) -> str | None:
    """Return None unless the question was a command for the proxy, and "" if the client has lost the receipt."""
    if any(reply["role"] != "assistant" or reply.get("tool_calls") for reply in replies):
        return None
    answer = "".join(map(typed_text, replies))
    if answer and not is_receipt(answer):
        return None
    return answer if parse_command(typed_text(question)) else None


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
        # An envelope or a document may stand before the typed words, and a document's template may repeat them.
        typed = typed_text(message)
        return message | {"content": content.replace(typed, _PRIVATE.sub("", typed, count=1))}
    parts = list(content)
    for at, part in enumerate(parts):
        if is_text(part) and is_private(typed_text(message | {"content": [part]})):
            parts[at] = part | {"text": _strip_prefix(message | {"content": part["text"]})["content"]}
            break
    return message | {"content": parts}

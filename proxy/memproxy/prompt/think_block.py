"""Keeps each reply in the history exactly as the model wrote it.

With thinking off, Qwen3 writes a reply after an empty think block, and its template then drops that block from the
history. The prompt would differ from the cache at the start of the last reply, which would be read a second time.
"""

import re

from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import Message, has_media, whole_text

_EMPTY_BLOCK = re.compile(r"<think>\s*</think>\s*\Z")


def think_block_of(prompt: str) -> str:
    """Return the empty think block with which a prompt ends, if it has one."""
    found = _EMPTY_BLOCK.search(prompt)
    return found[0] if found else ""


def with_think_blocks(chat: Chat, block: str) -> Chat:
    """Put the block before each earlier reply. The template does so itself for those after the last question."""
    earlier = chat.messages[: chat.question_at]
    if not block or not any(map(_is_plain_reply, earlier)):
        return chat
    kept = [_with_block(message, block) if _is_plain_reply(message) else message for message in earlier]
    return chat.with_messages(kept + chat.messages[chat.question_at :])


def _is_plain_reply(message: Message) -> bool:
    if message["role"] != "assistant" or message.get("reasoning_content") or message.get("tool_calls"):
        return False
    return not has_media(message) and "</think>" not in whole_text(message)


def _with_block(reply: Message, block: str) -> Message:
    # The template cuts a block out of the content, unless the reply has reasoning of its own. That it then drops.
    return {"role": "assistant", "content": block + whole_text(reply), "reasoning_content": "\n"}

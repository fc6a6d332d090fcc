"""Reads a chat request, and tells what kind it is."""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from memproxy.http.errors import ProxyError

Message = dict[str, Any]

CHAT_PATHS = ("/v1/chat/completions", "/chat/completions")
MAX_NESTING = 100

_TITLE_PROMPT = "Based on the following interaction, generate a short, concise title"
_ATTACHMENT = "\n\n--- "  # the page heads each attached file, PDF or paste "--- File: name ---" or the like


class Kind(StrEnum):
    QUESTION = "question"
    FOLLOW_UP = "follow-up"  # a tool's result, or Continue
    PRE_ENCODE = "pre-encode"
    TITLE = "title"


@dataclass(frozen=True)
class Chat:
    body: dict[str, Any]

    @property
    def messages(self) -> list[Message]:
        messages: list[Message] = self.body["messages"]
        return messages

    @cached_property
    def question_at(self) -> int:
        return next(at for at in reversed(range(len(self.messages))) if self.messages[at]["role"] == "user")

    @cached_property
    def question(self) -> str:
        return typed_text(self.messages[self.question_at])

    @property
    def previous_question(self) -> str:
        earlier = reversed(self.messages[: self.question_at])
        return next((typed_text(message) for message in earlier if message["role"] == "user"), "")

    @cached_property
    def kind(self) -> Kind:
        if self.body.get("n_predict") == 0:
            return Kind.PRE_ENCODE
        if self.messages[-1]["role"] != "user":
            return Kind.FOLLOW_UP
        if self.question.startswith(_TITLE_PROMPT) and all(map(is_system, self.messages[:-1])):
            return Kind.TITLE
        return Kind.QUESTION

    @cached_property
    def is_all_text(self) -> bool:
        contents = [content for message in self.messages if isinstance(content := message.get("content"), list)]
        return all(is_text(part) for content in contents for part in content)

    @cached_property
    def prefixes(self) -> list[int]:
        """For each message, a key that stands for the conversation up to and including it."""
        keys, key = [], 0
        for message in self.messages:
            content = message.get("content") or ""
            key = hash((key, message["role"], content if isinstance(content, str) else json.dumps(content)))
            keys.append(key)
        return keys

    def with_messages(self, messages: list[Message]) -> "Chat":
        return Chat(self.body | {"messages": messages})

    def with_reply(self, text: str, reasoning: str = "") -> "Chat":
        """The conversation as the client will hold it after this reply."""
        earlier = self.messages
        if earlier[-1]["role"] == "assistant":
            *earlier, begun = earlier
            # Some builds repeat what they were asked to continue, and some do not.
            text = text if text.startswith(typed_text(begun)) else typed_text(begun) + text
        reply = {"role": "assistant", "content": text} | ({"reasoning_content": reasoning} if reasoning else {})
        return self.with_messages([*earlier, reply])


def parse_chat(raw: bytes) -> Chat | None:
    """None for a body that is not a normal chat, which is then llama-server's to judge."""
    too_deep = ProxyError(400, f"The request's JSON is nested deeper than the proxy's limit of {MAX_NESTING} levels.")
    try:
        body = json.loads(raw)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        return None
    if _is_too_deep(body):
        raise too_deep
    messages = body.get("messages") if isinstance(body, dict) else None
    if isinstance(messages, list) and all(map(_is_message, messages)) and any(m["role"] == "user" for m in messages):
        return Chat(body)
    return None


def typed_text(message: Message) -> str:
    """What the person typed, without attachments."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if is_text(part) and not part["text"].startswith(_ATTACHMENT))


def is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)


def is_system(message: Message) -> bool:
    return message["role"] in ("system", "developer")


def _is_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("role"), str)
        and isinstance(value.get("content"), (str, list, type(None)))
    )


def _is_too_deep(body: Any) -> bool:
    level: list[Any] = [[body]]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True

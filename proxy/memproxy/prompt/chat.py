"""A chat request, in the shape of OpenAI's chat completions whichever dialect it came in."""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from memproxy.prompt.messages import Message, has_media, is_system, texts_of, typed_text, without_native

# Beside the messages, only these fields of a request change the prompt that the server's template makes of it.
TEMPLATE_FIELDS = ("model", "tools", "tool_choice", "parallel_tool_calls", "chat_template_kwargs", "reasoning_effort")
_CONTINUATION_FIELDS = ("continue_final_message", "add_generation_prompt")


class Kind(StrEnum):
    QUESTION = "question"
    FOLLOW_UP = "follow-up"  # a tool's result, or Continue
    PRE_ENCODE = "pre-encode"


@dataclass(frozen=True)
class Chat:
    body: dict[str, Any]
    is_private: bool = False
    just_saved: tuple[int, ...] = ()  # the entries that `remember:` saved since the question before the latest

    @property
    def messages(self) -> list[Message]:
        messages: list[Message] = self.body["messages"]
        return messages

    @property
    def plain_messages(self) -> list[Message]:
        return [without_native(message) for message in self.messages]

    @property
    def tools(self) -> list[Any]:
        tools = self.body.get("tools")
        return tools if isinstance(tools, list) else []

    @cached_property
    def questions_at(self) -> list[int]:
        return [at for at, message in enumerate(self.messages) if message["role"] == "user"]

    @property
    def question_at(self) -> int:
        return self.questions_at[-1]

    @cached_property
    def question(self) -> str:
        return typed_text(self.messages[self.question_at])

    @property
    def previous_question(self) -> str:
        if len(self.questions_at) < 2:
            return ""
        return typed_text(self.messages[self.questions_at[-2]])

    @cached_property
    def kind(self) -> Kind:
        if self.body.get("n_predict") == 0:
            return Kind.PRE_ENCODE
        # Some front ends add a system message after the question.
        if all(map(is_system, self.messages[self.question_at + 1 :])):
            return Kind.QUESTION
        return Kind.FOLLOW_UP

    @cached_property
    def has_media(self) -> bool:
        return any(map(has_media, self.messages))

    @cached_property
    def texts(self) -> list[str]:
        """All that was written in the chat, by anyone."""
        texts = []
        for message in self.messages:
            texts += texts_of(message)
            texts += [str(message[field]) for field in ("reasoning_content", "tool_calls") if message.get(field)]
        return texts

    @cached_property
    def length(self) -> int:
        return sum(map(len, self.texts))

    @cached_property
    def keys(self) -> list[str]:
        """For each message, a key that stands for the conversation up to and including it, in any process."""
        keys = []
        digest = hashlib.blake2b(digest_size=8)
        for message in self.messages:
            # A system message may hold a clock, and the conversation is the same for all that.
            said = "" if is_system(message) else typed_text(message).strip()
            digest.update(f"{message['role']} {len(said)} {said}".encode(errors="replace"))
            keys.append(digest.hexdigest())
        return keys

    def with_messages(self, messages: list[Message]) -> "Chat":
        return replace(self, body=self.body | {"messages": messages})

    def with_question(self, content: Any) -> "Chat":
        return self.with_messages([*self.messages, {"role": "user", "content": content}])

    def with_reply(self, text: str, reasoning: str = "") -> "Chat":
        """Return the conversation as the client will hold it after this reply."""
        earlier = self.messages
        if earlier[-1]["role"] == "assistant":
            *earlier, begun = earlier
            # Some builds repeat what they were asked to continue, and some do not.
            if not text.startswith(typed_text(begun)):
                text = typed_text(begun) + text
        reply = {"role": "assistant", "content": text}
        if reasoning:
            reply["reasoning_content"] = reasoning
        return self.with_messages([*earlier, reply])

    def as_history(self) -> "Chat":
        """Return only what the conversation's next prompt will be made from."""
        body = {field: self.body[field] for field in TEMPLATE_FIELDS if field in self.body}
        if self.tools:
            body["tools"] = [without_native(tool) for tool in self.tools]
        return Chat(body | {"messages": self.plain_messages}, self.is_private)

    def opening(self) -> "Chat":
        """Return what a new chat from the same client has before its first question."""
        history = self.as_history()
        return history.with_messages([message for message in history.messages[:1] if is_system(message)])

    def for_template(self) -> dict[str, Any]:
        """Return the body with which llama-server's /apply-template gives this request's prompt."""
        continuation = {field: self.body[field] for field in _CONTINUATION_FIELDS if field in self.body}
        return self.as_history().body | continuation

"""Holds what the operator is typing, for the model to read meanwhile. A draft lives here and in the slot only."""

from collections.abc import Callable
from typing import Any, NamedTuple

from memcommon.commands import parse_command
from memproxy.memory.conversations import MAX_HISTORY_CHARS, Conversations
from memproxy.prompt.chat import Chat
from memproxy.prompt.history import for_the_model
from memproxy.prompt.messages import Message, is_system
from memproxy.slot.scheduler import Scheduler


class Draft(NamedTuple):
    chat: Chat  # ends with the draft, which is empty for a chat that has only been opened
    is_settled: bool  # typing has stopped for a moment


class Drafts:
    def __init__(self, conversations: Conversations, scheduler: Scheduler) -> None:
        self.current: Draft | None = None
        self.listeners: list[Callable[[], None]] = []
        self._conversations = conversations
        self._scheduler = scheduler

    def typed(
        self, messages: list[Message], content: Any, *, settled: bool, fields: dict[str, Any] | None = None
    ) -> None:
        """Take the open chat's history and the text box's content, as the client would send them.

        `fields` is the rest of the request, such as its tools. Without it, the chat's last request is gone by.
        """
        history = Chat({"messages": messages})
        chat = for_the_model(history.with_question(content))
        if chat.has_media or chat.length > MAX_HISTORY_CHARS or parse_command(chat.question):
            chat = for_the_model(history.with_question(""))
        if chat.has_media or chat.length > MAX_HISTORY_CHARS:
            self.discard()
            return
        if fields is None:
            fields = self._last_fields(chat)
        chat = Chat(fields | chat.body, chat.is_private, chat.just_saved)
        has_text = bool(chat.messages[-1]["content"])
        self.current = Draft(chat, settled and has_text)
        self._scheduler.note_typing(has_draft=has_text)
        for listener in self.listeners:
            listener()

    def discard(self) -> None:
        self.current = None

    def _last_fields(self, chat: Chat) -> dict[str, Any]:
        """An old chat is sent with the page's settings of today, which its own last request shows best."""
        conversation = self._conversations.find(chat).conversation
        if conversation and conversation.history:
            return conversation.history.body
        system = [message for message in chat.messages[:1] if is_system(message)]
        openings = [opening.history for opening in self._conversations.openings if opening.history]
        return next((opening.body for opening in openings if opening.messages == system), {})

"""Says in plain words why the model has much to read before it can answer."""

from contextlib import suppress
from typing import NamedTuple

from memproxy.http.errors import ProxyError
from memproxy.memory.conversations import Conversations
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import whole_text
from memproxy.slot.forecast import Fitted
from memproxy.slot.server import Server

LONG_WAIT_TOKENS = 60


class Before(NamedTuple):
    """What was known of a chat when it arrived."""

    chat: Chat
    history: Chat | None  # its last request and reply
    is_known: bool
    had_plan: bool


class WaitExplainer:
    def __init__(self, server: Server, conversations: Conversations) -> None:
        self._server = server
        self._conversations = conversations

    def note_before(self, chat: Chat) -> Before:
        known = self._conversations.find(chat).conversation
        if known is None and len(chat.questions_at) == 1:
            known = self._conversations.opening_of(chat)
        if known is None:
            return Before(chat, None, is_known=False, had_plan=False)
        return Before(chat, known.history, is_known=True, had_plan=known.plan is not None)

    async def explain(self, fitted: Fitted, to_read: int, before: Before) -> str:
        """Return nothing for a short wait."""
        if to_read >= LONG_WAIT_TOKENS:
            with suppress(ProxyError):
                return await self._main_cause(fitted, to_read, before)
        return ""

    async def _main_cause(self, fitted: Fitted, to_read: int, before: Before) -> str:
        chat = before.chat
        own = await self._count(whole_text(chat.messages[-1]))
        if 2 * own >= to_read:
            whose = "the tool's result" if chat.messages[-1]["role"] == "tool" else "your message"
            return f"{whose} has {own:,} tokens"
        sent = await self._count(whole_text(fitted.chat.messages[-1]))
        if 2 * sent >= to_read:
            return f"your message and the facts beside it have {sent:,} tokens"
        if before.history and before.history.opening().messages != chat.opening().messages:
            return "the system message changed"
        if chat.tools and (before.history is None or before.history.tools != chat.opening().tools):
            tools = await self._count_tools(fitted)
            if 3 * tools >= to_read or before.history:
                noun = "tool" if len(chat.tools) == 1 else "tools"
                return f"{len(chat.tools)} {noun}, {tools:,} tokens"
        if fitted.shrunk:
            return "the chat is nearly too long for the model, so its facts were chosen anew"
        if not before.is_known:
            return "the model had not read the start of this chat before"
        if not before.had_plan:
            return "your memory changed, so the chat had to be read again"
        return "the model had not finished reading this chat ahead"

    async def _count(self, text: str) -> int:
        return len(await self._server.tokenize(text, is_start=False))

    async def _count_tools(self, fitted: Fitted) -> int:
        without = Chat({"messages": fitted.chat.messages})
        return len(fitted.tokens) - len(await self._server.tokenize(await self._server.prompt_for(without)))

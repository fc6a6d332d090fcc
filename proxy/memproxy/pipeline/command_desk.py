"""Answers a chat whose last message is a command, without asking the model."""

import asyncio
import logging
from contextlib import suppress

from memcommon import commands as receipts
from memcommon.commands import Command, parse_command, was_carried_out
from memproxy.http.guard import Guard
from memproxy.memory.conversations import Conversations
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import Memory
from memproxy.pipeline.commands import Commands, Result
from memproxy.pipeline.request import Request
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.messages import typed_text
from memproxy.slot.slot import Slot
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)


class CommandDesk:
    def __init__(
        self, commands: Commands, *, guard: Guard, memory: Memory, conversations: Conversations, slot: Slot
    ) -> None:
        self._commands = commands
        self._guard = guard
        self._memory = memory
        self._conversations = conversations
        self._slot = slot

    async def serve(self, request: Request, chat: Chat) -> bool:
        """Return False, with nothing sent, for a chat that is for the model."""
        if not request.wants_memory:
            return False
        if chat.kind is not Kind.QUESTION:
            # The page offers Continue on our receipts too, and has them pre-encoded.
            is_receipt = was_carried_out(chat.question, typed_text(chat.messages[-1]))
            if is_receipt:
                await request.answer("")
            return is_receipt
        command = parse_command(chat.question)
        if command is None:
            return False

        await self._guard.check_with_server(request.exchange.scope, when_unknown=False)
        result = await self._carry_out(command, request, chat)
        log.info("chat request: %s: %s", command.verb, result.summary)
        with suppress(StoreUnavailable):
            state = await self._memory.current()
            if command.verb != "forget":  # the client's system message may repeat the entry
                self._conversations.note_opening(chat, state.revision)
        self._memory.recent.add(ChatRecord(command.verb, outcome=result.summary))
        self._slot.wake()
        await request.answer(result.answer)
        return True

    async def _carry_out(self, command: Command, request: Request, chat: Chat) -> Result:
        if chat.is_private:
            # A model that was asked instead might claim to have done it.
            reason = "this chat is private, so it has no memory. Send that in another chat"
            refusal = {"remember": receipts.not_saved, "show": receipts.memory_unknown}
            return Result(refusal.get(command.verb, receipts.nothing_forgotten)(reason), "the chat is private")
        exchange = request.exchange
        page_url = f"{exchange.scope['scheme']}://{exchange.headers.get('host', '')}/memory"
        return await asyncio.to_thread(self._commands.run, command, page_url)

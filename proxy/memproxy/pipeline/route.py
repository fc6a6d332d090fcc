"""The chat route: sorts each request into a command, a chat for the model, or neither."""

import asyncio
import logging

from memproxy.dialects.own_answer import own_answer
from memproxy.http.errors import ProxyError
from memproxy.http.relay import Exchange
from memproxy.memory.recent import ChatRecord
from memproxy.parts import Parts
from memproxy.pipeline.commands import Command, Commands, parse_command
from memproxy.pipeline.resumable import Resumable
from memproxy.pipeline.tools import ToolFilter
from memproxy.pipeline.turn import Turn
from memproxy.prompt.chat import Chat, Kind, parse_chat
from memproxy.slot.expected import Answered
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)


class ChatRoute:
    def __init__(self, parts: Parts) -> None:
        self.resumable = Resumable()
        self._parts = parts
        self._tools = ToolFilter(parts.settings.drop_tools)
        self._commands = Commands(parts.memory.store, parts.memory.recaller)

    async def serve(self, exchange: Exchange) -> bool:
        """False, with nothing sent, for a body that is not a normal chat."""
        chat = parse_chat(exchange.body)
        if chat is None:
            log.info("chat request: not a normal chat body, forwarded untouched")
            return False
        chat, dropped = self._tools.apply(chat)
        if chat.kind is Kind.QUESTION and (command := parse_command(chat.question)):
            await self._obey(exchange, chat, command)
        else:
            await self._ask_model(exchange, chat, ChatRecord(chat.kind, chat.question, dropped))
        return True

    async def _obey(self, exchange: Exchange, chat: Chat, command: Command) -> None:
        parts = self._parts
        await parts.guard.check_with_server(exchange.scope, when_unknown=False)
        page_url = f"{exchange.scope['scheme']}://{exchange.headers.get('host', '')}/memory"
        before = parts.memory.last_seen
        result = await asyncio.to_thread(self._commands.run, command, page_url)
        log.info("chat request: %s: %s", command.verb, result.summary)
        parts.memory.activity.add(ChatRecord(command.verb, outcome=result.summary))
        parts.read_ahead.expected.after_command(Answered(chat.with_reply(result.answer), before, exchange.credentials))
        parts.read_ahead.start()
        await exchange.answer(own_answer(chat, result.answer))

    async def _ask_model(self, exchange: Exchange, chat: Chat, visit: ChatRecord) -> None:
        try:
            # From before the stages, since one of them may ask the same server.
            async with self._parts.read_ahead.giving_way():
                await Turn(self._parts, self.resumable, exchange, chat, visit).run()
        except StoreUnavailable as error:
            visit.outcome = "the store could not be read"
            log.info("chat request: refused: %s", error)
            raise ProxyError(500, f"The chat was not sent, because its memory cannot be read: {error}") from error
        except ProxyError as refusal:
            visit.outcome = str(refusal)
            raise
        except asyncio.CancelledError:
            if visit.outcome == ChatRecord.outcome:
                visit.outcome = "stopped"
            raise

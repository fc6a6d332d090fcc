"""The chat route: sorts each request into a command, a chat for the model, or neither."""

import asyncio
import logging

from memproxy.activity import Visit
from memproxy.ahead.expected import Answered
from memproxy.chat.commands import Command, Commands, parse_command
from memproxy.chat.own_answer import own_answer
from memproxy.chat.request import Chat, Kind, parse_chat
from memproxy.chat.resumable import Resumable
from memproxy.chat.tools import ToolFilter
from memproxy.chat.turn import Turn
from memproxy.parts import Parts
from memproxy.refusal import Refusal
from memproxy.relay import Exchange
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
            await self._ask_model(exchange, chat, Visit(chat.kind, chat.question, dropped))
        return True

    async def _obey(self, exchange: Exchange, chat: Chat, command: Command) -> None:
        parts = self._parts
        await parts.guard.check_with_server(exchange.scope, when_unknown=False)
        page_url = f"{exchange.scope['scheme']}://{exchange.headers.get('host', '')}/memory"
        before = parts.memory.last_seen
        result = await asyncio.to_thread(self._commands.run, command, page_url)
        log.info("chat request: %s: %s", command.verb, result.summary)
        parts.memory.activity.add(Visit(command.verb, outcome=result.summary))
        parts.read_ahead.expected.after_command(Answered(chat.with_reply(result.answer), before, exchange.credentials))
        parts.read_ahead.start()
        await exchange.answer(own_answer(chat, result.answer))

    async def _ask_model(self, exchange: Exchange, chat: Chat, visit: Visit) -> None:
        try:
            # From before the stages, since one of them may ask the same server.
            async with self._parts.read_ahead.giving_way():
                await Turn(self._parts, self.resumable, exchange, chat, visit).run()
        except StoreUnavailable as error:
            visit.outcome = "the store could not be read"
            log.info("chat request: refused: %s", error)
            raise Refusal(500, f"The chat was not sent, because its memory cannot be read: {error}") from error
        except Refusal as refusal:
            visit.outcome = str(refusal)
            raise
        except asyncio.CancelledError:
            if visit.outcome == Visit.outcome:
                visit.outcome = "stopped"
            raise

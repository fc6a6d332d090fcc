"""A chat's steps, in order."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from memproxy.http.errors import ProxyError
from memproxy.logs import text_is_as_of
from memproxy.memory.recent import IN_PROGRESS, ChatRecord
from memproxy.memory.view import Memory
from memproxy.pipeline.ask import ModelCall
from memproxy.pipeline.command_desk import CommandDesk
from memproxy.pipeline.errands import Errands
from memproxy.pipeline.findings import Finder
from memproxy.pipeline.request import Request
from memproxy.pipeline.tools import ToolFilter
from memproxy.pipeline.turn import Turn
from memproxy.prompt.plan import Findings
from memproxy.slot.scheduler import Priority
from memproxy.slot.slot import Slot
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)

FINDING_ATTEMPTS = 3


class ChatPipeline:
    def __init__(
        self,
        *,
        tools: ToolFilter,
        errands: Errands,
        commands: CommandDesk,
        memory: Memory,
        finder: Finder,
        slot: Slot,
        model: ModelCall,
    ) -> None:
        self._tools = tools
        self._errands = errands
        self._commands = commands
        self._memory = memory
        self._finder = finder
        self._slot = slot
        self._model = model

    async def serve(self, request: Request) -> None:
        # 1. A program's own request gets no memory, and waits for the person's.
        if request.errand:
            return await self._errands.run(request, request.errand)

        # 2. The proxy answers a command itself.
        chat, tools_dropped = self._tools.apply(request.chat)
        if await self._commands.serve(request, chat):
            return None

        record = ChatRecord.of(chat, tools_dropped)
        with _failure_noted_in(record), self._slot.chat_under_way(chat), request.kept_alive():
            turn = Turn(request, chat, record, await self._memory.current())
            self._memory.recent.add(record)  # not sooner, or an earlier forget would wipe it
            attempts = 0
            while True:
                # 3. Recall and the stages find what the question needs.
                text_is_as_of(turn.state.revision)
                attempts += 1
                turn.findings = Findings()
                if attempts <= FINDING_ATTEMPTS:
                    await self._finder.find(turn)

                # 4. The chat waits for the slot. If anything was retracted meanwhile, step 3 may have used it.
                async with self._slot.hold(Priority.PERSON, request.exchange.credentials) as cache:
                    found_with, turn.state = turn.state, await self._memory.current()
                    if turn.state.revision.epoch == found_with.revision.epoch:
                        # 5. The additions are placed, the reply is relayed, and the listeners hear of it.
                        return await self._model.ask(turn, cache)


@contextmanager
def _failure_noted_in(record: ChatRecord) -> Iterator[None]:
    try:
        yield
    except StoreUnavailable as error:
        record.outcome = "the store could not be read"
        log.info("chat request: refused: %s", error)
        raise ProxyError(500, f"The chat was not sent, because its memory cannot be read: {error}") from error
    except ProxyError as error:
        record.outcome = f"failed with HTTP {error.status}" if error.is_passed_on else str(error)
        raise
    except asyncio.CancelledError:
        if record.outcome == IN_PROGRESS:
            record.outcome = "stopped"
        raise

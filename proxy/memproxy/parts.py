"""The long-lived parts of a running proxy, made once and shared by the chat route and the memory page."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from memproxy.http.errors import ProxyError
from memproxy.http.guard import Guard
from memproxy.http.upstream import Upstream
from memproxy.memory.recorder import Recorder
from memproxy.memory.view import Memory
from memproxy.options import Settings
from memproxy.slot.reader import ReadAhead
from memproxy.stages.runner import StageRunner
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)

SHORTEST_REFRESH = 0.05
PARTING_SECONDS = 1  # for read-ahead to leave the server's cache in order


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.upstream = Upstream(settings.upstream_host, settings.upstream_port, settings.llama_api_key)
        self.guard = Guard(settings, self.upstream)
        self.memory = Memory(settings)
        self.stages = StageRunner(settings.stages, settings.profile.name)
        self.read_ahead = ReadAhead(settings, self.upstream, self.memory)
        self.recorder = Recorder(settings.record_dir, settings.profile.name) if settings.record else None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.stages.scan()
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watcher.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.read_ahead.close(), PARTING_SECONDS)
            if self.recorder:
                self.recorder.close()
            self.memory.recaller.close()
            await self.upstream.close()
            await self.stages.drain()

    async def _watch(self) -> None:
        problem = ""
        while True:
            if not self.guard.knows_server:
                with suppress(ProxyError):
                    await self.guard.learn_verdict()
            try:
                snapshot = await self.memory.current()
                await self.read_ahead.tick(snapshot)
                if self.memory.can_recall(snapshot):
                    await asyncio.to_thread(self.memory.recaller.refresh)
                problem = ""
            except StoreUnavailable as error:
                if problem != (problem := str(error)):
                    log.warning("WARNING: %s", problem)
            except Exception:
                log.exception("WARNING: the look at the store failed")
            await asyncio.sleep(max(self.settings.refresh, SHORTEST_REFRESH))

"""Decides when to read ahead, and gives way to every real request."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from memproxy.http.errors import ProxyError
from memproxy.http.upstream import GLANCE_SECONDS, Upstream
from memproxy.memory.view import Memory, MemoryState
from memproxy.options import Settings
from memproxy.slot.expected import Expected, Outdated
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)


class ReadAhead:
    def __init__(self, settings: Settings, upstream: Upstream, memory: Memory) -> None:
        self.enabled = settings.read_ahead
        self.expected = Expected(settings.place, upstream, memory)
        self._upstream = upstream
        self._visitors = 0
        self._task: asyncio.Task[None] | None = None

    async def tick(self, snapshot: MemoryState) -> None:
        """Notice a change of memory, or a server that has been away, while nobody chats."""
        if not self.enabled:
            return
        try:
            with suppress(TimeoutError):  # a slow server still has its cache
                await asyncio.wait_for(self._upstream.ask("/health", []), GLANCE_SECONDS)
        except ProxyError as refusal:
            if refusal.is_absence:
                self.expected.cache_is_lost()
                return
        self.expected.notice(snapshot)
        self.start()

    def start(self) -> None:
        is_idle = not self._visitors and (self._task is None or self._task.done())
        if self.enabled and self.expected.is_due and is_idle:
            self._task = asyncio.create_task(self._work())

    @asynccontextmanager
    async def giving_way(self) -> AsyncIterator[None]:
        self._visitors += 1
        try:
            await self._stop()
            yield
        finally:
            self._visitors -= 1
            self.start()

    async def close(self) -> None:
        self.enabled = False
        await self._stop()

    async def _stop(self) -> None:
        if self._task and not self._task.done():
            self.expected.is_due = True
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])

    async def _work(self) -> None:
        while self.expected.is_due and not self._visitors:
            try:
                await self.expected.read_all()
            except Outdated:
                self.expected.is_due = True
            except StoreUnavailable:
                self.expected.is_due = True  # the proxy's own look at the store logs this
                return
            except ProxyError as refusal:
                self._note(refusal)
                return

    def _note(self, refusal: ProxyError) -> None:
        if refusal.status in (404, 405, 501):
            self.enabled = False
            log.info("read-ahead is off: %s", refusal)
        elif refusal.is_absence:
            self.expected.cache_is_lost()
        else:
            log.debug("read-ahead skipped: %s", refusal)

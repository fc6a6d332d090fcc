"""The proxy's side of the stages: runs each hook's chain in a thread, so that none holds up the event loop."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Event
from typing import Any

from memproxy.stages.catalog import Catalog, Scanner, Stage, log
from memproxy.stages.chain import Guard, Outcome, StageRun, no_guard, run_chain, skip
from memproxy.stages.header import AFTER_REPLY, BEFORE_MODEL
from memproxy.stages.options import StageSettings
from memproxy.stages.protocol import WorkOrder

__all__ = ["Catalog", "Outcome", "StageRun", "StageRunner"]

MAX_QUESTIONS_AT_ONCE = 4  # each has a process of its own, of about 25 MiB; further ones wait
MAX_QUEUED_REPLIES = 256

Report = Callable[[list[StageRun]], object]


class StageRunner:
    def __init__(self, settings: StageSettings, profile: str) -> None:
        self._settings = settings
        self._profile = profile
        self._scanner = settings.folder and Scanner(settings, settings.folder)
        self._chains: set[asyncio.Future[Outcome]] = set()
        self._queued: set[asyncio.Task[None]] = set()
        self._question_places = asyncio.Semaphore(MAX_QUESTIONS_AT_ONCE)
        self._turn = asyncio.Lock()  # replies are worked on one at a time, oldest first

    def scan(self) -> Catalog:
        """Return what is hooked in now, and log what has changed since the last scan."""
        return self._scanner.scan() if self._scanner else Catalog()

    def has_any(self, hook: str) -> bool:
        return bool(self.scan().at(hook))

    async def before_model(self, query: str, messages: list[Any], memory: str) -> Outcome:
        """Cancelling this stops the stage that is running."""
        stages = self.scan().at(BEFORE_MODEL)
        if not stages:
            return Outcome()
        await self._question_places.acquire()
        order = partial(self._order, query, messages, memory)
        # The place is free when the process is gone, which for a cancelled chat is a little later.
        return await self._run(stages, order, when_ended=self._question_places.release)

    def after_reply(
        self,
        query: str,
        messages: list[Any],
        memory: str,
        reply: str,
        results: dict[str, Any],
        report: Report,
        guard: Guard = no_guard,
    ) -> asyncio.Task[None] | None:
        """Queue the work, and return it. `report` is called on the event loop, unless there is no stage to run."""
        stages = self.scan().at(AFTER_REPLY)
        if not stages:
            return None
        if len(self._queued) >= MAX_QUEUED_REPLIES:
            reason = f"the after-reply queue is full ({MAX_QUEUED_REPLIES} replies)"
            asyncio.get_running_loop().call_soon(report, [skip(stage, reason) for stage in stages])
            return None
        order = partial(self._order, query, messages, memory, dict(results), reply)
        task = asyncio.create_task(self._run_in_turn(stages, order, report, guard))
        self._queued.add(task)
        task.add_done_callback(self._queued.discard)
        return task

    async def drain(self) -> None:
        """Return when no stage is running or queued. Cancelling this abandons the queued work."""
        if self._queued:
            log.info("waiting for the after-reply stages (replies left: %d)", len(self._queued))
        try:
            while self._queued or self._chains:
                pending: list[asyncio.Future[Any]] = [*self._queued, *self._chains]
                await asyncio.wait(pending)
        finally:
            for abandoned in self._queued:
                abandoned.cancel()

    def _order(
        self,
        query: str,
        messages: list[Any],
        memory: str,
        results: dict[str, Any] | None = None,
        reply: str | None = None,
    ) -> WorkOrder:
        return WorkOrder(self._settings, self._profile, query, json.dumps(messages), memory, results or {}, reply)

    async def _run_in_turn(
        self, stages: list[Stage], order: Callable[[], WorkOrder], report: Report, guard: Guard
    ) -> None:
        async with self._turn:
            outcome = await self._run(stages, order, guard)
        asyncio.get_running_loop().call_soon(report, outcome.runs)

    async def _run(
        self,
        stages: list[Stage],
        order: Callable[[], WorkOrder],
        guard: Guard = no_guard,
        when_ended: Callable[[], None] = lambda: None,
    ) -> Outcome:
        """The order is made in the thread too, since a chat with photos takes a while to encode."""
        cancelled = Event()
        # A thread of its own: in a shared pool, slow stages would make other requests wait.
        thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="stages")
        work = thread.submit(copy_context().run, lambda: run_chain(stages, order(), cancelled, guard))
        thread.shutdown(wait=False)
        chain = asyncio.wrap_future(work)
        self._chains.add(chain)
        chain.add_done_callback(self._chains.discard)
        chain.add_done_callback(lambda _: when_ended())
        try:
            return await asyncio.shield(chain)
        finally:
            cancelled.set()

"""The proxy's side of the stages: runs each hook's chain in a thread, so that none holds up the event loop."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from memproxy.stages.catalog import Catalog, Scanner, Stage, log
from memproxy.stages.chain import Outcome, StageRun, run_chain, skip
from memproxy.stages.header import AFTER_REPLY, BEFORE_MODEL
from memproxy.stages.options import StageSettings
from memproxy.stages.protocol import WorkOrder

__all__ = ["Catalog", "Outcome", "StageRun", "StageRunner"]

MAX_QUESTIONS_AT_ONCE = 64
MAX_QUEUED_REPLIES = 256
MAX_QUEUED_BYTES = 64 << 20

Report = Callable[[list[StageRun]], object]
Objection = Callable[[], Awaitable[str]]  # the reason not to run after all, or ""


class StageRunner:
    def __init__(self, settings: StageSettings, profile: str) -> None:
        self._settings = settings
        self._profile = profile
        self._scanner = settings.folder and Scanner(settings, settings.folder)
        self._chains: set[asyncio.Future[Outcome]] = set()
        self._queued_bytes: dict[asyncio.Task[None], int] = {}
        self._turn = asyncio.Lock()  # replies are worked on one at a time, oldest first

    def scan(self) -> Catalog:
        """What is hooked in now. Logs what has changed since the last scan."""
        return self._scanner.scan() if self._scanner else Catalog()

    async def before_model(self, query: str, messages: list[Any], memory: str) -> Outcome:
        """Cancelling this stops the stage that is running."""
        if not (stages := self.scan().at(BEFORE_MODEL)):
            return Outcome()
        if len(self._chains) >= MAX_QUESTIONS_AT_ONCE:
            reason = f"stages are already running for {MAX_QUESTIONS_AT_ONCE} chats"
            return Outcome(runs=[skip(stage, reason) for stage in stages])
        return await self._run(stages, WorkOrder(self._settings, self._profile, query, json.dumps(messages), memory))

    def after_reply(
        self,
        query: str,
        messages: list[Any],
        memory: str,
        reply: str,
        results: dict[str, Any],
        report: Report,
        objection: Objection | None = None,
    ) -> None:
        """Queues the work. `report` is called on the event loop, unless there is no stage to run."""
        if not (stages := self.scan().at(AFTER_REPLY)):
            return
        if len(self._queued_bytes) >= MAX_QUEUED_REPLIES or sum(self._queued_bytes.values()) >= MAX_QUEUED_BYTES:
            reason = f"the after-reply queue is full ({MAX_QUEUED_REPLIES} replies or {MAX_QUEUED_BYTES >> 20} MiB)"
            asyncio.get_running_loop().call_soon(report, [skip(stage, reason) for stage in stages])
            return
        order = WorkOrder(self._settings, self._profile, query, json.dumps(messages), memory, dict(results), reply)
        task = asyncio.create_task(self._run_in_turn(stages, order, report, objection))
        self._queued_bytes[task] = sum(map(len, (order.messages_json, query, memory, reply)))
        task.add_done_callback(self._queued_bytes.pop)

    async def drain(self) -> None:
        """Returns when no stage is running or queued. Cancelling this abandons the queued work."""
        if self._queued_bytes:
            log.info("waiting for the after-reply stages (replies left: %d)", len(self._queued_bytes))
        try:
            while self._queued_bytes or self._chains:
                pending: list[asyncio.Future[Any]] = [*self._queued_bytes, *self._chains]
                await asyncio.wait(pending)
        finally:
            for abandoned in self._queued_bytes:
                abandoned.cancel()

    async def _run_in_turn(
        self, stages: list[Stage], order: WorkOrder, report: Report, objection: Objection | None
    ) -> None:
        async with self._turn:
            if reason := objection and await objection():
                runs = [skip(stage, reason) for stage in stages]
            else:
                runs = (await self._run(stages, order)).runs
        asyncio.get_running_loop().call_soon(report, runs)

    async def _run(self, stages: list[Stage], order: WorkOrder) -> Outcome:
        cancelled = Event()
        # A thread of its own: in a shared pool, slow stages would make other requests wait.
        thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="stages")
        chain = asyncio.wrap_future(thread.submit(run_chain, stages, order, cancelled))
        thread.shutdown(wait=False)
        self._chains.add(chain)
        chain.add_done_callback(self._chains.discard)
        try:
            return await asyncio.shield(chain)
        finally:
            cancelled.set()

"""The recent chats and the proxy's status as plain data, which the page lays out and the API hands over."""

import asyncio
import json
from collections.abc import Callable
from itertools import islice
from typing import Any

from memcommon import VERSION
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import Memory
from memproxy.options import Settings
from memproxy.page.model import Health, Speed
from memproxy.stages.catalog import Stage
from memproxy.stages.runner import StageRun, StageRunner
from memstore.store import Filter

MAX_RESULT_KEYS = 12
MAX_RESULT_CHARS = 600


class Reports:
    def __init__(
        self,
        settings: Settings,
        memory: Memory,
        stages: StageRunner,
        server_address: str,
        reads_ahead: Callable[[], bool],
    ) -> None:
        self._settings = settings
        self._memory = memory
        self._stages = stages
        self._server_address = server_address
        self._reads_ahead = reads_ahead
        self.recall_is_on = settings.recall_chars > 0

    async def recent_chats(self) -> list[dict[str, Any]]:
        """Newest first. An entry's text is what the store holds now, and None once it may no longer reach a model."""
        memory = self._memory
        await memory.current()  # wipes the visits, if anything has been forgotten
        ids = set().union(*(visit.entries for visit in memory.recent.records))
        visits = [_visit(visit) for visit in memory.recent.records]
        texts = {entry.id: entry.text for entry in await asyncio.to_thread(memory.store.get_many, ids) if entry.live}
        for visit in visits:
            visit["entries"] = [
                {"id": at, "reason": why, "text": texts.get(at)} for at, why in visit["entries"].items()
            ]
        return visits

    async def status(self, health: Health | None, speed: Speed) -> dict[str, Any]:
        settings, catalog, snapshot = self._settings, self._stages.scan(), await self._memory.current()
        return {
            "version": VERSION,
            "profile": settings.profile.name,
            "server": {"address": self._server_address, **(health._asdict() if health else {"up": None})},
            "tokens_per_second": speed._asdict(),
            "memory": {
                "approved": snapshot.approved,
                "standing": len(snapshot.standing),
                "pending": await asyncio.to_thread(self._memory.store.count, Filter("pending")),
            },
            "settings": {
                "place": settings.place,
                "limit": settings.limit,
                "recall_chars": settings.recall_chars,
                "read_ahead": self._reads_ahead(),
                "record": settings.record,
                "drop_tools": settings.drop_tools,
            },
            "stages": [_stage(stage) for stage in catalog.stages],
            "stage_problems": catalog.problems,
        }


def _visit(visit: ChatRecord) -> dict[str, Any]:
    return {
        "at": visit.at.isoformat(),
        "kind": visit.kind,
        "question": visit.question,
        "wiped": visit.wiped,
        "outcome": visit.outcome,
        "entries": visit.entries,
        "memory_replaced": visit.memory_replaced,
        "shrunk": visit.shrunk,
        "tools_dropped": visit.tools_dropped,
        "stages": [_run(run) for run in visit.stages],
        "timings": visit.timings._asdict() if visit.timings else None,
    }


def _run(run: StageRun) -> dict[str, Any]:
    result = {_excerpt(key): _excerpt(value) for key, value in islice(run.output.items(), MAX_RESULT_KEYS)}
    return {"name": run.name, "hook": run.hook, "seconds": run.seconds, "skipped": run.skipped, "result": result}


def _excerpt(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MAX_RESULT_CHARS else text[:MAX_RESULT_CHARS] + "…"


def _stage(stage: Stage) -> dict[str, Any]:
    fields = ("name", "version", "hook", "order", "timeout", "enabled", "warnings")
    return {field: getattr(stage, field) for field in fields}

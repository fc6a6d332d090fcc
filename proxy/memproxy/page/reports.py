"""This module gives the recent chats and the proxy's status as plain data, for the page and the API."""

import asyncio
import json
from itertools import islice
from typing import Any

from memcommon import VERSION
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import Memory
from memproxy.options import Settings
from memproxy.page.model import Health, Speed
from memproxy.slot.slot import Slot
from memproxy.stages.catalog import Stage
from memproxy.stages.runner import StageRun, StageRunner
from memstore.standing import StandingSize
from memstore.store import Filter

MAX_RESULT_KEYS = 12
MAX_RESULT_CHARS = 600


class Reports:
    def __init__(
        self, settings: Settings, memory: Memory, stages: StageRunner, server_address: str, slot: Slot
    ) -> None:
        self._settings = settings
        self._memory = memory
        self._stages = stages
        self._server_address = server_address
        self._slot = slot
        self.recall_is_on = settings.recall_chars > 0

    async def recent_chats(self) -> list[dict[str, Any]]:
        """The newest comes first. An entry's text is the store's, and None once it may no longer reach a model."""
        await self._memory.current()  # This wipes the records, if anything has been forgotten.
        records = list(self._memory.recent.records)
        ids = {entry_id for record in records for entry_id in record.entries}
        entries = await asyncio.to_thread(self._memory.store.get_many, ids)
        texts = {entry.id: entry.text for entry in entries if entry.live}
        return [_record(record, texts) for record in records]

    async def status(self, health: Health | None, speed: Speed) -> dict[str, Any]:
        settings = self._settings
        size = StandingSize.for_profile(settings.profile.name, settings.standing_tokens, settings.limit)
        catalog = self._stages.scan()
        state = await self._memory.current()
        snapshots = await self._slot.snapshot_usage()
        server = health._asdict() if health else {"up": None}
        return {
            "version": VERSION,
            "profile": settings.profile.name,
            "server": {"address": self._server_address, **server},
            "tokens_per_second": speed._asdict(),
            "memory": {
                "approved": state.approved,
                "standing": len(state.standing),
                "pending": await asyncio.to_thread(self._memory.store.count, Filter("pending")),
            },
            "snapshots": snapshots._asdict(),
            "settings": {
                "place": settings.place,
                "standing_tokens": size.tokens,
                "limit": size.limit,
                "recall_chars": settings.recall_chars,
                "read_ahead": self._slot.reads_ahead,
                "record": settings.record,
                "drop_tools": settings.drop_tools,
            },
            "stages": [_stage(stage) for stage in catalog.stages],
            "stage_problems": catalog.problems,
        }


def _record(record: ChatRecord, texts: dict[int, str]) -> dict[str, Any]:
    entries = [
        {"id": entry_id, "reason": reason, "text": texts.get(entry_id)} for entry_id, reason in record.entries.items()
    ]
    return {
        "at": record.at.isoformat(),
        "kind": record.kind,
        "question": record.question,
        "private": record.is_private,
        "wiped": record.wiped,
        "outcome": record.outcome,
        "entries": entries,
        "memory_replaced": record.memory_replaced,
        "shrunk": record.shrunk,
        "tools_dropped": record.tools_dropped,
        "stages": [_run(run) for run in record.stages],
        "timings": record.timings and record.timings._asdict(),
        "wait_cause": record.wait_cause,
    }


def _run(run: StageRun) -> dict[str, Any]:
    result = {_excerpt(key): _excerpt(value) for key, value in islice(run.output.items(), MAX_RESULT_KEYS)}
    return {"name": run.name, "hook": run.hook, "seconds": run.seconds, "skipped": run.skipped, "result": result}


def _excerpt(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > MAX_RESULT_CHARS:
        return text[:MAX_RESULT_CHARS] + "…"
    return text


def _stage(stage: Stage) -> dict[str, Any]:
    fields = ("name", "version", "hook", "order", "timeout", "enabled", "warnings")
    return {field: getattr(stage, field) for field in fields}

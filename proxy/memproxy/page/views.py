"""Each view gathers what its template shows. A view's parameters are the fields of its address."""

import asyncio
from collections.abc import Sequence
from typing import Any

from starlette.requests import Request

from memproxy.memory.view import Memory
from memproxy.page.fields import Fields
from memproxy.page.history import History
from memproxy.page.model import Model
from memproxy.page.queries import PAGE, Queries
from memproxy.page.reports import Reports
from memstore.errors import NoSuchEntry
from memstore.store import Filter

PATIENCE_SECONDS = 0.025  # for llama-server. A view that lacks its answer asks again by itself.
MAX_PREVIEW = 200
MAX_PAIRS = 1_000
PAIRS_AHEAD = 25  # In a large store, each pair takes a while to find.
UP_NEXT = 8

Context = dict[str, Any]


class Views:
    """The methods that are not coroutines block."""

    def __init__(self, memory: Memory, queries: Queries, reports: Reports, model: Model, history: History) -> None:
        self._memory = memory
        self._store = memory.store
        self._queries = queries
        self._reports = reports
        self._model = model
        self._history = history

    def waiting(self) -> Context:
        """Every view shows how much waits for review."""
        return {"pending": self._store.count(Filter("pending")), "files": self._queries.files()}

    def review(self, source: str | None = None, at: int = 0) -> Context:
        queue = self._store.queue(Filter("pending", source_id=source), at, UP_NEXT)
        context: Context = {"source": source, "queue": queue, "sources": self._store.sources("pending")}
        if queue:
            context["similar"] = self._queries.similar(queue.current)
            context["later"] = self._memory.recaller.newer_than(queue.current)
        return context | self._last_decision()

    def tidy(self, at: int = 0) -> Context:
        limit = min(at + PAIRS_AHEAD, MAX_PAIRS)
        pairs = self._memory.recaller.untidy_pairs(limit=limit)
        position = at if at < len(pairs) else 0
        context = {"pairs": pairs, "position": position, "has_more": len(pairs) == limit}
        return context | self._last_decision()

    async def entries(self, request: Request, fields: Fields) -> Context:
        state = await self._memory.current()
        listing, cost = await asyncio.gather(
            self._queries.listing(fields),
            self._model.cost(request, state, PATIENCE_SECONDS),
        )
        return {
            "listing": listing,
            "page_size": PAGE,
            "approved": state.approved,
            "standing": {entry.id for entry in state.standing},
            "can_recall": self._reports.recall_is_on,
            "cost": cost,
            "speed": self._model.speed(),
        }

    def entry(self, id: int | None = None) -> Context:
        if id is None:
            return {"entry": None}
        return {"entry": self._store.get(id)}

    def confirm(self, action: str, ids: Sequence[int] = (), source: str | None = None) -> Context:
        if source is None:
            where = Filter(ids=ids)
        elif action == "forget":
            where = Filter(source_id=source)
        else:
            where = Filter("pending", source_id=source)
        entries = self._store.find(where, limit=max(MAX_PREVIEW, len(ids)))
        if not entries:
            raise NoSuchEntry(f"there is nothing left to {action} there")
        return {
            "action": action,
            "source": source,
            "entries": entries,
            "count": self._store.count(where),
            "corrections": self._store.count(where._replace(kind="correction")),
        }

    def sources(self, offset: int = 0) -> Context:
        sources = self._queries.sources()
        end = offset + PAGE
        return {"sources": sources[offset:end], "offset": offset, "more": len(sources) > end, "page_size": PAGE}

    async def chats(self, request: Request, fields: Fields) -> Context:
        return {"chats": await self._reports.recent_chats()}

    async def status(self, request: Request, fields: Fields) -> Context:
        health = await self._model.health(request, PATIENCE_SECONDS)
        return await self._reports.status(health, self._model.speed())

    def _last_decision(self) -> Context:
        step = self._history.latest
        if step is None:
            return {"step": None, "decided": []}
        return {"step": step, "decided": self._store.get_many(step.ids[:1])}

"""The JSON API: what the page shows and does, for scripts."""

import asyncio
import json
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from memproxy.http.upstream import GLANCE_SECONDS
from memproxy.memory.view import Memory
from memproxy.page.actions import Action, Actions
from memproxy.page.fields import bound, of_json, of_query
from memproxy.page.markup import ROOT
from memproxy.page.model import Model
from memproxy.page.queries import Queries
from memproxy.page.reports import Reports
from memstore.entries import today

API = f"{ROOT}/api"
PATIENCE_SECONDS = 2 * GLANCE_SECONDS + 1  # a script gets llama-server's answer, or its failure to give one


class Api:
    def __init__(self, memory: Memory, actions: Actions, queries: Queries, reports: Reports, model: Model) -> None:
        self._memory = memory
        self._reports = reports
        self._actions = actions
        self._queries = queries
        self._model = model

    def routes(self) -> list[Route]:
        reads = [
            Route(f"{API}/entries", self.entries),
            Route(f"{API}/entries/{{id}}", self.entry),
            Route(f"{API}/standing", self.standing),
            Route(f"{API}/sources", self.sources),
            Route(f"{API}/files", self.files),
            Route(f"{API}/chats", self.chats),
            Route(f"{API}/status", self.status),
            Route(f"{API}/export", self.export),
        ]
        writes = [
            Route(API + path, partial(self._act, action), methods=["POST"])
            for path, action in self._actions.by_path().items()
        ]
        return reads + writes

    async def entries(self, request: Request) -> Response:
        listing = await asyncio.to_thread(bound(self._queries.entries, of_query(request.scope["query_string"])))
        return _json({"entries": [entry._asdict() for entry in listing.entries], "more": listing.more})

    async def entry(self, request: Request) -> Response:
        def with_similar(id: int) -> dict[str, Any]:
            entry = self._memory.store.get(id)
            return entry._asdict() | {"similar": [other._asdict() for other in self._queries.similar(entry)]}

        return _json(await asyncio.to_thread(bound(with_similar, request.path_params)))

    async def standing(self, request: Request) -> Response:
        snapshot = await self._memory.current()
        cost = await self._model.cost(request, snapshot, PATIENCE_SECONDS)
        entries = [entry._asdict() | {"tokens": cost and cost.by_entry[entry.id]} for entry in snapshot.standing]
        return _json({"entries": entries, "tokens": cost and cost.total})

    async def sources(self, request: Request) -> Response:
        return _json({"sources": [source._asdict() for source in await asyncio.to_thread(self._queries.sources)]})

    async def files(self, request: Request) -> Response:
        return _json({"files": [file._asdict() for file in await asyncio.to_thread(self._queries.files)]})

    async def chats(self, request: Request) -> Response:
        return _json({"chats": await self._reports.recent_chats()})

    async def status(self, request: Request) -> Response:
        health = await self._model.health(request, PATIENCE_SECONDS)
        return _json(await self._reports.status(health, self._model.speed()))

    async def export(self, request: Request) -> Response:
        await self._memory.current()  # an unreadable store is refused before a download begins
        headers = {"Content-Disposition": f'attachment; filename="memstore-{today()}.json"'}
        return StreamingResponse(self._queries.export(), headers=headers, media_type="application/json")

    async def _act(self, action: Action, request: Request) -> Response:
        done = await action(request, of_json)
        return _json({key: value for key, value in done._asdict().items() if value is not None})


def _json(value: dict[str, Any]) -> Response:
    # In ASCII, which can carry the half of a surrogate pair that a question may hold.
    return Response(json.dumps(value) + "\n", media_type="application/json")

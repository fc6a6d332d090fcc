"""The JSON API offers scripts what the page shows and does."""

import asyncio
import json
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from memproxy.http.upstream import GLANCE_SECONDS
from memproxy.memory.view import Memory
from memproxy.page.fields import bound, of_json, of_query
from memproxy.page.markup import ROOT
from memproxy.page.model import Model
from memproxy.page.posts import Post, Posts
from memproxy.page.queries import Queries
from memproxy.page.reports import Reports
from memstore.entries import today

API = f"{ROOT}/api"
PATIENCE_SECONDS = 2 * GLANCE_SECONDS + 1  # a script gets llama-server's answer, or its failure to give one


class Api:
    def __init__(self, memory: Memory, posts: Posts, queries: Queries, reports: Reports, model: Model) -> None:
        self._memory = memory
        self._posts = posts
        self._queries = queries
        self._reports = reports
        self._model = model

    def routes(self) -> list[Route]:
        reads = [
            Route(f"{API}/entries", self.entries),
            Route(f"{API}/entries/{{id}}", self.entry),
            Route(f"{API}/standing", self.standing),
            Route(f"{API}/tidy", self.tidy),
            Route(f"{API}/sources", self.sources),
            Route(f"{API}/files", self.files),
            Route(f"{API}/chats", self.chats),
            Route(f"{API}/status", self.status),
            Route(f"{API}/export", self.export),
        ]
        writes = [
            Route(API + path, partial(self._act, post), methods=["POST"])
            for path, post in self._posts.by_path().items()
        ]
        return reads + writes

    async def entries(self, request: Request) -> Response:
        listing = await self._queries.listing(of_query(request.scope["query_string"]))
        entries, related = _as_dicts(listing.entries), _as_dicts(listing.related)
        return _json({"entries": entries, "related": related, "more": listing.more})

    async def entry(self, request: Request) -> Response:
        def with_similar(id: int) -> dict[str, Any]:
            entry = self._memory.store.get(id)
            return entry._asdict() | {"similar": _as_dicts(self._queries.similar(entry))}

        return _json(await asyncio.to_thread(bound(with_similar, request.path_params)))

    async def standing(self, request: Request) -> Response:
        state = await self._memory.current()
        cost = await self._model.cost(request, state, PATIENCE_SECONDS)
        entries = _as_dicts(state.standing)
        for entry in entries:
            entry["tokens"] = cost and cost.by_entry[entry["id"]]
        return _json({"entries": entries, "tokens": cost and cost.total})

    async def tidy(self, request: Request) -> Response:
        found = await asyncio.to_thread(self._memory.recaller.untidy_pairs)
        pairs = [{"kind": pair.kind, "older": pair.older._asdict(), "newer": pair.newer._asdict()} for pair in found]
        return _json({"pairs": pairs})

    async def sources(self, request: Request) -> Response:
        return _json({"sources": _as_dicts(await asyncio.to_thread(self._queries.sources))})

    async def files(self, request: Request) -> Response:
        return _json({"files": _as_dicts(await asyncio.to_thread(self._queries.files))})

    async def chats(self, request: Request) -> Response:
        return _json({"chats": await self._reports.recent_chats()})

    async def status(self, request: Request) -> Response:
        health = await self._model.health(request, PATIENCE_SECONDS)
        return _json(await self._reports.status(health, self._model.speed()))

    async def export(self, request: Request) -> Response:
        await self._memory.current()  # an unreadable store is refused before a download begins
        headers = {"Content-Disposition": f'attachment; filename="memstore-{today()}.json"'}
        return StreamingResponse(self._queries.export(), headers=headers, media_type="application/json")

    async def _act(self, post: Post, request: Request) -> Response:
        done = await post(request, of_json)
        return _json({key: value for key, value in done._asdict().items() if value is not None})


def _as_dicts(records: Iterable[NamedTuple]) -> list[dict[str, Any]]:
    return [record._asdict() for record in records]


def _json(value: dict[str, Any]) -> Response:
    # In ASCII, which can carry the half of a surrogate pair that a question may hold.
    return Response(json.dumps(value) + "\n", media_type="application/json")

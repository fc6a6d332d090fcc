"""Newer llama-servers let a client leave a reply and fetch the rest by byte offset, or stop it with a request."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams

from memproxy.dialects.reply import Reply
from memproxy.http.relay import Exchange, until_interrupted
from memproxy.pipeline.request import Request

STREAM_PATH = "/v1/stream"
MAX_WAITING = 16
MAX_WAITING_BYTES = 2**20  # each, since a chat that waits to be resumed is outside the budget for bodies


class _Waiting(NamedTuple):
    reply: Reply
    when_complete: Callable[[], None]


class _Stoppable(NamedTuple):
    exchange: Exchange
    stop: asyncio.Event


class Streams:
    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}
        self._stoppable: dict[str, _Stoppable] = {}

    async def unless_stopped(self, request: Request, serve: Callable[[Request], Coroutine[Any, Any, None]]) -> None:
        """Serve a chat. llama-server cannot stop one that waits for a stage or for the slot, so we do."""
        if not request.stream_id:
            return await serve(request)
        chat = _Stoppable(request.exchange, asyncio.Event())
        self._stoppable[request.stream_id] = chat
        try:
            was_served = await until_interrupted(serve(request), chat.stop.wait())
        finally:
            if self._stoppable.get(request.stream_id) is chat:
                del self._stoppable[request.stream_id]
        if not was_served and not request.exchange.has_begun:
            await request.answer("")
        return None

    async def stop(self, exchange: Exchange) -> None:
        stream_id = QueryParams(exchange.scope["query_string"]).get("conv_id", "")
        chat = self._stoppable.get(stream_id)
        if chat and not chat.exchange.has_begun:
            chat.stop.set()
        self._waiting.pop(stream_id, None)
        await exchange.relay(await exchange.forward())

    def await_resumption(self, request: Request, reply: Reply, when_complete: Callable[[], None]) -> None:
        if request.stream_id and not request.chat.is_private and len(request.exchange.body) <= MAX_WAITING_BYTES:
            self._waiting[request.stream_id] = _Waiting(reply, when_complete)
        if len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]

    async def resume(self, exchange: Exchange) -> None:
        """Relay the rest of a reply, and collect the part that we have not seen."""
        query = QueryParams(exchange.scope["query_string"])
        stream_id = query.get("conv_id", "")
        start = query.get("from", "0")
        response = await exchange.forward()
        waiting = self._waiting.get(stream_id)
        is_offset = start.isdecimal() and len(start) < 20
        if not waiting or response.status_code != 200 or not is_offset:
            return await exchange.relay(response)
        reply = waiting.reply
        position = int(start)

        def collect(chunk: bytes) -> None:
            nonlocal position
            if position <= reply.size:
                reply.feed(chunk[reply.size - position :])
            position += len(chunk)

        try:
            return await exchange.relay(response, collect)
        finally:
            if reply.complete and self._waiting.get(stream_id) is waiting:
                del self._waiting[stream_id]
                waiting.when_complete()

"""Newer llama-servers go on with a reply after the client has left, and let it fetch the rest by byte offset."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.datastructures import QueryParams

from memproxy.dialects.reply import Reply
from memproxy.http.relay import Exchange

STREAM_PATH = "/v1/stream"
MAX_WAITING = 16


class _Waiting(NamedTuple):
    reply: Reply
    when_complete: Callable[[], None]


class Resumable:
    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}

    def keep(self, conversation_id: str, reply: Reply, when_complete: Callable[[], None]) -> None:
        self._waiting[conversation_id] = _Waiting(reply, when_complete)
        if len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]

    async def serve(self, exchange: Exchange) -> None:
        """Relay the rest of a reply, and collect the part that we have not seen."""
        query = QueryParams(exchange.scope["query_string"])
        conversation_id, start = query.get("conv_id", ""), query.get("from", "0")
        response = await exchange.forward()
        waiting = self._waiting.get(conversation_id)
        if not waiting or response.status_code != 200 or not (start.isdecimal() and len(start) < 20):
            return await exchange.relay(response)
        reply, position = waiting.reply, int(start)

        def collect(chunk: bytes) -> None:
            nonlocal position
            if position <= reply.size:
                reply.feed(chunk[reply.size - position :])
            position += len(chunk)

        try:
            await exchange.relay(response, collect)
        finally:
            if reply.complete and self._waiting.get(conversation_id) is waiting:
                del self._waiting[conversation_id]
                waiting.when_complete()

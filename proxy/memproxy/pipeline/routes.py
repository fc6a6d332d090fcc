"""Sorts the requests that are meant for llama-server: chats, other work for the model, and all the rest."""

import logging

from memproxy.dialects.routes import DIALECTS
from memproxy.http.errors import ProxyError, wants_page
from memproxy.http.relay import Exchange
from memproxy.http.upstream import Upstream
from memproxy.pipeline.chat import ChatPipeline
from memproxy.pipeline.request import declared_errand, read_request
from memproxy.pipeline.streams import STREAM_PATH, Streams
from memproxy.slot.slot import Slot

log = logging.getLogger(__name__)

# Any other POST is taken to make the model work.
_LIGHT_ENDINGS = (
    "/tokenize",
    "/detokenize",
    "/apply-template",
    "/input_tokens",
    "/count_tokens",
    "/control",
    "/lookup",
    "/tools",
    "/cors-proxy",
)


class Routes:
    def __init__(self, pipeline: ChatPipeline, streams: Streams, slot: Slot, upstream: Upstream) -> None:
        self._pipeline = pipeline
        self._streams = streams
        self._slot = slot
        self._upstream = upstream

    async def with_memory(self, exchange: Exchange) -> None:
        route = exchange.scope["method"], exchange.scope["path"]
        if route == ("GET", STREAM_PATH):
            await self._streams.resume(exchange)
        elif route == ("DELETE", STREAM_PATH):
            await self._streams.stop(exchange)
        elif not await self._serve_chat(exchange):
            await self._pass_on(exchange)

    async def without_memory(self, exchange: Exchange) -> None:
        if not (declared_errand(exchange) and await self._serve_chat(exchange)):
            await self._pass_on(exchange)

    async def _serve_chat(self, exchange: Exchange) -> bool:
        """Return False, with nothing sent, for a request that is not a normal chat."""
        dialect = DIALECTS.get(exchange.scope["path"])
        if exchange.scope["method"] != "POST" or dialect is None:
            return False
        request = await read_request(exchange, dialect)
        if request is None:
            log.info("chat request: not a normal chat body, forwarded untouched")
            return False
        try:
            await self._streams.unless_stopped(request, self._pipeline.serve)
        except ProxyError as error:
            if not exchange.has_begun:
                raise
            log.info("chat request: failed with HTTP %d", error.status)
            await request.fail_late(error)
        return True

    async def _pass_on(self, exchange: Exchange) -> None:
        path = exchange.scope["path"]
        if exchange.scope["method"] != "POST":
            return await self._relay(exchange)
        _refuse_snapshot_calls(exchange)
        if path.endswith(_LIGHT_ENDINGS):
            return await self._relay(exchange)
        async with self._slot.hold_for_unknown_work(exchange.credentials):
            if path.endswith("/lora-adapters"):
                self._slot.weights_may_change()
            return await self._relay(exchange)

    async def _relay(self, exchange: Exchange) -> None:
        response = await exchange.forward()
        if response.status_code == 503 and wants_page(exchange.scope):
            await response.aclose()
            raise self._upstream.loading()
        await exchange.relay(response)


def _refuse_snapshot_calls(exchange: Exchange) -> None:
    """A restored snapshot would give away its chat, and a saved one would be out of a forget's reach."""
    path = exchange.scope["path"]
    # llama-server also decodes %u0073, which we would not see for an `s`.
    may_be_slots = "/slots" in path or "%u" in path.lower()
    if may_be_slots and exchange.scope["query_string"] != b"action=erase":
        raise ProxyError(403, "Only the proxy may save and restore the model's slot.")

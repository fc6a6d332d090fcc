"""Carries one request to llama-server and its response back. It knows nothing about memory."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

import httpx
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memproxy.http.errors import ProxyError
from memproxy.http.upstream import CREDENTIAL_HEADERS, RawHeaders, Upstream

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 64 * 2**20

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
_SET_ANEW = frozenset([b"host", b"content-length", b"expect"])


class Exchange:
    """A client's request, read whole, and the way back to that client."""

    def __init__(self, scope: Scope, body: bytes, receive: Receive, send: Send, upstream: Upstream) -> None:
        self.scope = scope
        self.headers = Headers(scope=scope)
        self.body = body
        self._receive = receive
        self._send = send
        self._upstream = upstream

    @property
    def credentials(self) -> RawHeaders:
        return [(name, value) for name, value in self.scope["headers"] if name in CREDENTIAL_HEADERS]

    async def answer(self, response: Response) -> None:
        await response(self.scope, self._receive, self._send)

    async def forward(self, body: bytes | None = None) -> httpx.Response:
        """Send the request on. With `body` in place of its own, the response is asked for in a form we can read."""
        scope = self.scope
        target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
        headers = _end_to_end(scope["headers"], _SET_ANEW if body is None else _SET_ANEW | {b"accept-encoding"})
        return await self._upstream.open(scope["method"], target, headers, self.body if body is None else body)

    async def relay(
        self,
        response: httpx.Response,
        watch: Callable[[bytes], object] = lambda _: None,
        is_whole: Callable[[], bool] = lambda: True,
    ) -> None:
        """Pass a response on as it arrives. One that breaks off is left unfinished, so that the client sees it fail."""
        assert isinstance(response.stream, httpx.AsyncByteStream)
        # uvicorn would wait for the body that a 304's length describes.
        headers = _end_to_end(
            response.headers.raw, frozenset([b"content-length"] if response.status_code == 304 else [])
        )
        try:
            await self._send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            async for chunk in response.stream:
                await self._send({"type": "http.response.body", "body": chunk, "more_body": True})
                watch(chunk)
        except httpx.TransportError as error:
            log.info("llama-server broke off its response (%s)", str(error) or type(error).__name__)
            return
        finally:
            await response.aclose()
        if is_whole():
            await self._send({"type": "http.response.body"})
        else:
            log.info("llama-server ended its response before the reply was finished")


def _end_to_end(headers: RawHeaders, unwanted: frozenset[bytes]) -> RawHeaders:
    named = [value.lower().split(b",") for name, value in headers if name.lower() == b"connection"]
    dropped = _HOP_BY_HOP.union(unwanted, (name.strip() for names in named for name in names))
    return [(name, value) for name, value in headers if name.lower() not in dropped]


async def read_body(scope: Scope, receive: Receive) -> bytes | None:
    """None if the client left before it had sent all."""
    announced = int(Headers(scope=scope).get("content-length", 0))
    chunks, size = [], 0
    while max(announced, size) <= MAX_REQUEST_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if not message.get("more_body") and size <= MAX_REQUEST_BYTES:
            return b"".join(chunks)
    raise ProxyError(413, f"The request is larger than the proxy's limit of {MAX_REQUEST_BYTES >> 20} MiB.")


async def while_connected(receive: Receive, work: Coroutine[Any, Any, None]) -> None:
    """Do the work, and cancel it the moment the client leaves. The request's body must have been read."""
    worker = asyncio.create_task(work)
    watcher = asyncio.ensure_future(receive())
    try:
        await asyncio.wait([worker, watcher], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watcher.cancel()
        if worker.cancel():
            await asyncio.wait([worker])
    if not worker.cancelled():
        worker.result()

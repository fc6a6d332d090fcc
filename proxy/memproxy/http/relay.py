"""Carries one request to llama-server and its response back. It knows nothing about memory."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope, Send

from memproxy.http.budget import Reservation
from memproxy.http.errors import ProxyError
from memproxy.http.upstream import RawHeaders, Upstream, credentials_in

log = logging.getLogger(__name__)

EVENT_STREAM = "text/event-stream"
JSON = "application/json"
KEEP_ALIVE_SECONDS = 5

_FILLERS = {EVENT_STREAM: b":\n\n", JSON: b" "}  # a comment and white space, which every client skips
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
_SET_ANEW = frozenset([b"host", b"content-length", b"expect", b"origin"])


class Exchange:
    """A client's request, read whole, and the way back to that client."""

    def __init__(self, scope: Scope, body: bytes, send: Send, upstream: Upstream, reservation: Reservation) -> None:
        self.scope = scope
        self.headers = Headers(scope=scope)
        self.body = body
        self.reservation = reservation
        self.has_begun = False  # whether the client has been sent a status
        self._send = send
        self._upstream = upstream
        self._heartbeat: asyncio.Task[None] | None = None

    @property
    def credentials(self) -> RawHeaders:
        return credentials_in(self.scope["headers"])

    async def answer(self, response: Response) -> None:
        await self._begin(response.status_code, response.raw_headers)
        await self._send({"type": "http.response.body", "body": response.body})

    async def break_off(self, last_words: bytes) -> None:
        """End a response that has begun without finishing it, so that the client sees it fail."""
        await self._write(last_words)

    @contextmanager
    def kept_alive(self, media_type: str, while_true: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Send filler until the real response comes. The first filler commits the response to status 200."""
        self._heartbeat = asyncio.create_task(self._beat(media_type, while_true))
        try:
            yield
        finally:
            self._heartbeat.cancel()

    async def forward(self, body: bytes | None = None) -> httpx.Response:
        """Send the request on. With `body` in place of its own, the response is asked for in a form we can read."""
        target = self.scope["raw_path"]
        if self.scope["query_string"]:
            target += b"?" + self.scope["query_string"]
        unwanted = _SET_ANEW if body is None else _SET_ANEW | {b"accept-encoding"}
        headers = _end_to_end(self.scope["headers"], unwanted)
        if "origin" in self.headers:
            # The guard has judged the origin. A server that compares it with the Host must find the two alike.
            headers.append((b"origin", self._upstream.origin.encode()))
        return await self._upstream.open(self.scope["method"], target, headers, self.body if body is None else body)

    async def read(self, response: httpx.Response) -> bytes:
        return await self._upstream.read(response)

    async def relay(
        self,
        response: httpx.Response,
        watch: Callable[[bytes], object] = lambda _: None,
        is_whole: Callable[[], bool] = lambda: True,
    ) -> None:
        """Pass a response on as it arrives. One that breaks off is left unfinished, so that the client sees it fail."""
        assert isinstance(response.stream, httpx.AsyncByteStream)
        if self.has_begun and not response.is_success:
            raise ProxyError.passed_on(response.status_code, await self.read(response))
        # uvicorn would wait for the body that a 304's length describes.
        unwanted = frozenset([b"content-length"] if response.status_code == 304 else [])
        try:
            await self._begin(response.status_code, _end_to_end(response.headers.raw, unwanted))
            async for chunk in response.stream:
                await self._write(chunk)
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

    async def _begin(self, status: int, headers: RawHeaders) -> None:
        if self._heartbeat and self._heartbeat is not asyncio.current_task():
            self._heartbeat.cancel()
        if not self.has_begun:
            self.has_begun = True
            await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def _write(self, chunk: bytes) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def _beat(self, media_type: str, while_true: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            if while_true():
                await self._begin(200, [(b"content-type", media_type.encode()), (b"cache-control", b"no-store")])
                await self._write(_FILLERS[media_type])


def replayed(response: httpx.Response, body: bytes) -> httpx.Response:
    """Return a response that has been read, in a form that can be relayed."""
    headers = [(name, value) for name, value in response.headers.raw if name.lower() != b"content-length"]
    return httpx.Response(response.status_code, headers=headers, stream=httpx.ByteStream(body))


async def until_interrupted(work: Coroutine[Any, Any, None], interruption: Coroutine[Any, Any, object]) -> bool:
    """Do the work, and cancel it the moment that the interruption ends. Say whether the work was finished."""
    worker = asyncio.create_task(work)
    watcher = asyncio.create_task(interruption)
    try:
        await asyncio.wait([worker, watcher], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watcher.cancel()
        if worker.cancel():
            await asyncio.wait([worker])
    if worker.cancelled():
        return False
    worker.result()
    return True


def _end_to_end(headers: RawHeaders, unwanted: frozenset[bytes]) -> RawHeaders:
    dropped = set(_HOP_BY_HOP | unwanted)
    for name, value in headers:
        if name.lower() == b"connection":
            dropped.update(named.strip() for named in value.lower().split(b","))
    return [(name, value) for name, value in headers if name.lower() not in dropped]

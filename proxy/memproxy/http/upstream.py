"""The connection to llama-server."""

import asyncio
import json
import os
from contextlib import suppress
from typing import Any

import httpx

from memproxy.http.addresses import authority
from memproxy.http.errors import ProxyError

RawHeaders = list[tuple[bytes, bytes]]

CONNECT_SECONDS = 5
GLANCE_SECONDS = 2  # for routes that llama-server answers at once, however busy it is
CREDENTIAL_HEADERS = (b"authorization", b"x-api-key")


def bearer(key: bytes) -> RawHeaders:
    return [(b"authorization", b"Bearer " + key)] if key else []


def credentials_in(headers: RawHeaders) -> RawHeaders:
    return [(name, value) for name, value in headers if name in CREDENTIAL_HEADERS]


class Upstream:
    def __init__(self, host: str, port: int, key: str) -> None:
        self.address = authority(host, port)
        self.origin = f"http://{self.address}"
        self.own_credentials = bearer(os.fsencode(key))
        self.absences = 0  # how often the server was found down or loading, after which it may be another
        self._url = httpx.URL(self.origin)
        # A bare transport adds no header, cookie or proxy. llama-server drops idle connections without notice.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = httpx.AsyncHTTPTransport(verify=False, limits=limits, trust_env=False)

    async def open(self, method: str, target: bytes, headers: RawHeaders, body: bytes = b"") -> httpx.Response:
        """Return the response, with its body unread. Only connecting has a time limit, since a model is slow."""
        extensions = {"target": target, "timeout": {"connect": CONNECT_SECONDS}}
        request = httpx.Request(method, self._url, headers=headers, content=body, extensions=extensions)
        try:
            return await self._send(request)
        except httpx.TransportError as error:
            raise self._failure(error) from error
        except AttributeError as error:  # on uvloop, anyio finds no socket in a connection that was reset at once
            raise self._failure(httpx.ConnectError("connection reset")) from error

    async def read(self, response: httpx.Response) -> bytes:
        try:
            return await response.aread()
        except httpx.RequestError as error:
            raise self._failure(error) from error
        finally:
            await response.aclose()

    async def ask(self, path: str, credentials: RawHeaders, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """GET a JSON object, or POST for one. An error has the server's status, or 501 if the answer is no object."""
        if body is None:
            response = await self.open("GET", path.encode(), credentials)
        else:
            headers = [*credentials, (b"content-type", b"application/json")]
            response = await self.open("POST", path.encode(), headers, json.dumps(body).encode())
        content = await self.read(response)
        if response.status_code == 503:
            raise self.loading()
        if response.status_code != 200:
            raise ProxyError(response.status_code, f"llama-server answered HTTP {response.status_code} to {path}.")
        try:
            return dict(json.loads(content))
        except (ValueError, TypeError):
            raise ProxyError(501, f"llama-server did not answer {path} with a JSON object.") from None

    async def glance(self, path: str, credentials: RawHeaders, *, seconds: float = GLANCE_SECONDS) -> dict[str, Any]:
        try:
            async with asyncio.timeout(seconds):
                return await self.ask(path, credentials)
        except TimeoutError:
            raise ProxyError(503, f"llama-server at {self.address} is not answering.") from None

    async def close(self) -> None:
        await self._transport.aclose()

    def loading(self) -> ProxyError:
        self.absences += 1
        return ProxyError(503, f"llama-server at {self.address} is still loading the model.")

    async def _send(self, request: httpx.Request) -> httpx.Response:
        """A request that is cancelled while it connects would leave its socket open, so that moment is waited out."""
        is_cancelled = False
        is_connected = False

        async def trace(event: str, _: object) -> None:
            nonlocal is_connected
            if event.endswith("send_request_headers.started"):
                is_connected = True
                if is_cancelled:
                    sending.cancel()

        request.extensions["trace"] = trace
        sending = asyncio.create_task(self._transport.handle_async_request(request))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            is_cancelled = True
            if is_connected:
                sending.cancel()
            with suppress(asyncio.CancelledError, httpx.TransportError, AttributeError):
                await (await asyncio.shield(sending)).aclose()
            raise

    def _failure(self, error: httpx.RequestError) -> ProxyError:
        self.absences += 1
        cause = str(error) or type(error).__name__
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return ProxyError(503, f"llama-server at {self.address} is unreachable: it is down or starting ({cause}).")
        return ProxyError(502, f"llama-server at {self.address} broke off the connection ({cause}).")

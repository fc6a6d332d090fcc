"""The connection to llama-server, and the few things that the proxy itself asks of it."""

import asyncio
import json
import os
from typing import Any, NamedTuple

import httpx

from memproxy.http.errors import ProxyError
from memproxy.options import authority

RawHeaders = list[tuple[bytes, bytes]]

CONNECT_SECONDS = 5
GLANCE_SECONDS = 2  # for routes that llama-server answers at once, however busy it is
CREDENTIAL_HEADERS = (b"authorization", b"x-api-key")


class Capacity(NamedTuple):
    context: int | None = None  # tokens in one slot
    slots: int = 1


class Upstream:
    def __init__(self, host: str, port: int, key: str) -> None:
        self.address = authority(host, port)
        self.own_credentials: RawHeaders = [(b"authorization", b"Bearer " + os.fsencode(key))] if key else []
        self._url = httpx.URL(f"http://{self.address}")
        self._capacity: Capacity | None = None
        # A bare transport adds no header, cookie or proxy. llama-server drops idle connections without notice.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = httpx.AsyncHTTPTransport(verify=False, limits=limits, trust_env=False)

    async def open(self, method: str, target: bytes, headers: RawHeaders, body: bytes = b"") -> httpx.Response:
        """The response, with its body unread. Only connecting has a time limit: a model may be silent for an hour."""
        extensions = {"target": target, "timeout": {"connect": CONNECT_SECONDS}}
        request = httpx.Request(method, self._url, headers=headers, content=body, extensions=extensions)
        try:
            return await self._transport.handle_async_request(request)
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

    async def glance(self, path: str, credentials: RawHeaders) -> dict[str, Any]:
        try:
            async with asyncio.timeout(GLANCE_SECONDS):
                return await self.ask(path, credentials)
        except TimeoutError:
            raise ProxyError(503, f"llama-server at {self.address} is not answering.") from None

    async def capacity(self, credentials: RawHeaders) -> Capacity:
        """Asked once, and again after the server has been away. A server that does not say has no known limit."""
        if self._capacity is None:
            try:
                props = await self.glance("/props", credentials)
                self._capacity = Capacity(int(props["default_generation_settings"]["n_ctx"]), int(props["total_slots"]))
            except (ProxyError, LookupError, TypeError, ValueError) as error:
                if isinstance(error, ProxyError) and (error.is_absence or error.status == 401):
                    return Capacity()
                self._capacity = Capacity()
        return self._capacity

    async def prompt_for(self, chat: dict[str, Any], credentials: RawHeaders) -> str:
        return str(await self._field("prompt", "/apply-template", credentials, chat))

    async def tokens_of(self, prompt: str, credentials: RawHeaders) -> list[int]:
        return list(await self._field("tokens", "/tokenize", credentials, {"content": prompt, "add_special": True}))

    async def close(self) -> None:
        await self._transport.aclose()

    def loading(self) -> ProxyError:
        self._capacity = None
        return ProxyError(503, f"llama-server at {self.address} is still loading the model.")

    async def _field(self, name: str, path: str, credentials: RawHeaders, body: dict[str, Any]) -> Any:
        value = (await self.ask(path, credentials, body)).get(name)
        if not isinstance(value, str | list):
            raise ProxyError(501, f"llama-server's answer to {path} has no {name}.")
        return value

    def _failure(self, error: httpx.RequestError) -> ProxyError:
        self._capacity = None
        cause = str(error) or type(error).__name__
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return ProxyError(503, f"llama-server at {self.address} is unreachable: it is down or starting ({cause}).")
        return ProxyError(502, f"llama-server at {self.address} broke off the connection ({cause}).")

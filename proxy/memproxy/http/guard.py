"""Decides who may use the proxy: the Host and Origin rules, the proxy's key, and llama-server's own."""

import base64
import hashlib
import hmac
import os
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import Scope

from memproxy.http.addresses import host_of, is_ip_address, is_loopback
from memproxy.http.errors import ProxyError
from memproxy.http.upstream import CREDENTIAL_HEADERS, Upstream, bearer, credentials_in


class Guard:
    def __init__(
        self, upstream: Upstream, *, key: str, llama_api_key: str, origins: Collection[str], hosts: Collection[str]
    ) -> None:
        self._upstream = upstream
        self._key = os.fsencode(key)
        self._llama_api_key = os.fsencode(llama_api_key)
        self._origins = origins
        self._hosts = hosts
        self._last_accepted: bytes | None = None  # a digest of the key that llama-server last took

    @property
    def knows_server(self) -> bool:
        return self._last_accepted is not None

    def admit(self, scope: Scope) -> None:
        """Raise a ProxyError, or leave in the request only the credentials that llama-server should see."""
        host = self._check_origin(scope)
        if self._key:
            self._exchange_key(scope)
        elif not self._is_ours(host):
            raise _unknown_host(host, "MEMPROXY_KEY")

    def admit_directly(self, scope: Scope) -> None:
        """Guard the port that has no memory, where only llama-server's own key is wanted."""
        host = self._check_origin(scope)
        if not (self._llama_api_key or self._is_ours(host) or is_ip_address(host_of(host))):
            raise _unknown_host(host, "LLAMA_API_KEY")

    async def check_with_server(self, scope: Scope, *, when_unknown: bool) -> None:
        """Refuse a client that llama-server would refuse. This is for what the proxy answers by itself."""
        key = next((_key_in(value) for _, value in credentials_in(scope["headers"])), b"")
        try:
            accepted = await self.learn_verdict(key)
        except ProxyError as absence:
            if self._llama_api_key:
                accepted = hmac.compare_digest(key, self._llama_api_key)
            elif self._last_accepted is not None:
                accepted = self._last_accepted in (_digest(b""), _digest(key))
            elif when_unknown or self._key:
                accepted = True
            else:
                raise ProxyError(503, f"{absence} Memory was not touched: it is not known if it wants a key.") from None
        if not accepted:
            raise ProxyError(401, "Invalid API Key: llama-server's key is missing or wrong.")

    async def learn_verdict(self, key: bytes = b"") -> bool:
        """Say whether llama-server takes the key, and note that for when it is away."""
        try:
            await self._upstream.glance("/props", bearer(key))
        except ProxyError as error:
            if error.is_absence:
                raise
            if error.status in (401, 403):
                if self._last_accepted in (None, _digest(b""), _digest(key)):
                    self._last_accepted = b""  # it wants a key, and none is known to work
                return False
        if self._last_accepted != _digest(b""):
            self._last_accepted = _digest(key)
        return True

    def _check_origin(self, scope: Scope) -> str:
        """Return the request's Host."""
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self._origins):
            raise ProxyError(403, f"The website {origin} may not use this proxy, unless MEMPROXY_ALLOW_ORIGINS has it.")
        return host

    def _is_ours(self, host: str) -> bool:
        name = host_of(host)
        return is_loopback(name) or name in self._hosts or host in self._hosts

    def _exchange_key(self, scope: Scope) -> None:
        others = [
            (name, value)
            for name, value in scope["headers"]
            if name not in CREDENTIAL_HEADERS or not hmac.compare_digest(_key_in(value), self._key)
        ]
        if len(others) == len(scope["headers"]):
            raise ProxyError(401, "The proxy's key is missing or wrong. Give it as a Bearer token, or as the password.")
        if self._upstream.own_credentials:
            others = [header for header in others if header[0] not in CREDENTIAL_HEADERS]
        scope["headers"] = others + self._upstream.own_credentials


def _unknown_host(host: str, key_variable: str) -> ProxyError:
    # Any website can point a name of its own at 127.0.0.1, and is then its own origin.
    advice = f"Set {key_variable} or MEMPROXY_ALLOW_HOSTS."
    return ProxyError(403, f"Without a key the proxy does not answer to {host}. {advice}")


def _key_in(value: bytes) -> bytes:
    scheme, _, rest = value.partition(b" ")
    if scheme.lower() == b"bearer":
        return rest.strip()
    if scheme.lower() != b"basic":
        return value
    try:
        password = base64.b64decode(rest).partition(b":")[2].strip()
    except ValueError:
        return b""
    if any(byte < 32 for byte in password):  # it may be sent on in a header of its own
        return b""
    return password


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()

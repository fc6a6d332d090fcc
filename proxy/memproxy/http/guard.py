"""Who may use the proxy: the Host and Origin rules, the proxy's key, and llama-server's own."""

import base64
import hashlib
import hmac
import os

from starlette.datastructures import Headers
from starlette.types import Scope

from memproxy.http.errors import ProxyError
from memproxy.http.upstream import CREDENTIAL_HEADERS, RawHeaders, Upstream
from memproxy.options import Settings, is_loopback


class Guard:
    def __init__(self, settings: Settings, upstream: Upstream) -> None:
        self._settings = settings
        self._upstream = upstream
        self._key = os.fsencode(settings.key)
        self._last_accepted: bytes | None = None  # a digest of the key that llama-server last took

    def admit(self, scope: Scope) -> None:
        """Raise a ProxyError, or leave in the request only the credentials that llama-server should see."""
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if origin is not None and not self._is_welcome(origin.lower(), host):
            raise ProxyError(
                403, f"The website {origin} may not use this proxy. To allow it, set MEMPROXY_ALLOW_ORIGINS."
            )
        if self._key:
            self._exchange_key(scope)
        elif not self._is_ours(host):
            # Any website can point a name of its own at 127.0.0.1, and is then its own origin.
            raise ProxyError(
                403, f"Without a key the proxy does not answer to {host}. Set MEMPROXY_KEY or MEMPROXY_ALLOW_HOSTS."
            )

    async def check_with_server(self, scope: Scope, *, when_unknown: bool) -> None:
        """Refuse a client that llama-server would refuse. For what the proxy answers by itself."""
        key = next((_key_in(value) for name, value in scope["headers"] if name in CREDENTIAL_HEADERS), b"")
        try:
            accepted = await self.learn_verdict(key)
        except ProxyError as absence:
            if self._settings.llama_api_key:
                accepted = hmac.compare_digest(key, os.fsencode(self._settings.llama_api_key))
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
            await self._upstream.glance("/props", [(b"authorization", b"Bearer " + key)] if key else [])
        except ProxyError as refusal:
            if refusal.is_absence:
                raise
            if refusal.status in (401, 403):
                if self._last_accepted in (None, _digest(b""), _digest(key)):
                    self._last_accepted = b""  # it wants a key, and none is known to work
                return False
        if self._last_accepted != _digest(b""):
            self._last_accepted = _digest(key)
        return True

    @property
    def knows_server(self) -> bool:
        return self._last_accepted is not None

    def _is_welcome(self, origin: str, host: str) -> bool:
        return origin in (f"http://{host}", f"https://{host}", *self._settings.allow_origins)

    def _is_ours(self, host: str) -> bool:
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return is_loopback(name) or not {name, host}.isdisjoint(self._settings.allow_hosts)

    def _exchange_key(self, scope: Scope) -> None:
        others: RawHeaders = [
            (name, value)
            for name, value in scope["headers"]
            if name not in CREDENTIAL_HEADERS or not hmac.compare_digest(_key_in(value), self._key)
        ]
        if len(others) == len(scope["headers"]):
            raise ProxyError(401, "The proxy's key is missing or wrong. Give it as a Bearer token, or as the password.")
        if self._upstream.own_credentials:
            others = [header for header in others if header[0] not in CREDENTIAL_HEADERS]
        scope["headers"] = others + self._upstream.own_credentials


def _key_in(value: bytes) -> bytes:
    scheme, _, rest = value.partition(b" ")
    if scheme.lower() == b"basic":
        try:
            password = base64.b64decode(rest).partition(b":")[2].strip()
        except ValueError:
            return b""
        # It may be sent on in a header of its own.
        return b"" if any(byte < 32 for byte in password) else password
    return rest.strip() if scheme.lower() == b"bearer" else value


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()

"""Says why a request cannot be served: to a program in llama-server's shape and to a browser as a page."""

import html
import json
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
    500: "server_error",
    502: "unavailable_error",
    503: "unavailable_error",
}
_WAITING_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta http-equiv="refresh" content="3">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<title>Waiting for the model</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 34rem; margin: 20vh auto; padding: 0 1rem">
<h1>Waiting for the model</h1>
<p>{cause}</p>
<p>This page reloads by itself, and the chat opens when the model is ready. A first start downloads the model, which
takes a while. Meanwhile you can look at <a href="/memory" target="_top">your memory</a>.</p>
"""


class ProxyError(Exception):
    def __init__(self, status: int, message: str, *, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.is_passed_on = False  # then the message may quote the request
        self._kind = kind or _ERROR_TYPES.get(status, "invalid_request_error")

    @classmethod
    def passed_on(cls, status: int, body: bytes) -> "ProxyError":
        """Return llama-server's own error, for a client that can no longer be sent its response."""
        try:
            error = cls(status, str(json.loads(body)["error"]["message"]))
        except (ValueError, LookupError, TypeError):
            return cls(status, f"llama-server answered HTTP {status}.")
        error.is_passed_on = True
        return error

    @property
    def details(self) -> dict[str, Any]:
        return {"code": self.status, "message": str(self), "type": self._kind}

    @property
    def is_absence(self) -> bool:
        """Whether llama-server is down or loading."""
        return self.status in (502, 503)

    def response(self, scope: Scope) -> Response:
        headers = {"Cache-Control": "no-store"}
        if self.status == 401:
            headers["WWW-Authenticate"] = 'Basic realm="qwen-memstore", charset="UTF-8"'
        if self.is_absence and wants_page(scope):
            return HTMLResponse(_WAITING_PAGE.format(cause=html.escape(str(self))), self.status, headers)
        body = json.dumps({"error": self.details})
        return Response(body, self.status, headers, "application/json")


def wants_page(scope: Scope) -> bool:
    return scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", "")

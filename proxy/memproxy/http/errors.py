"""Why a request cannot be served, said to a program in llama-server's shape and to a browser as a page."""

import html
import json

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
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
takes a while. Meanwhile you can look at <a href="/memory">your memory</a>.</p>
"""


class ProxyError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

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
        kind = _ERROR_TYPES.get(self.status, "invalid_request_error")
        body = json.dumps({"error": {"code": self.status, "message": str(self), "type": kind}})
        return Response(body, self.status, headers, "application/json")


def wants_page(scope: Scope) -> bool:
    return scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", "")

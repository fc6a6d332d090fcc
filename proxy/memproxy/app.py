"""The ASGI application: every request passes the guard, and then goes to the chat route, our own pages or the relay."""

import asyncio
import logging

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memproxy.http.browser import BrowserGuard
from memproxy.http.errors import ProxyError, wants_page
from memproxy.http.relay import Exchange, read_body, while_connected
from memproxy.page.app import create_page
from memproxy.parts import Parts
from memproxy.pipeline.resumable import STREAM_PATH
from memproxy.pipeline.route import ChatRoute
from memproxy.prompt.chat import CHAT_PATHS

log = logging.getLogger(__name__)

HEALTH_PATH = "/memproxy/health"


def create_app(parts: Parts) -> ASGIApp:
    app = _Proxy(parts)
    if origins := parts.settings.allow_origins:
        return CORSMiddleware(app, origins, allow_methods=["*"], allow_headers=["*"], allow_credentials=True)
    return app


class _Proxy:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._chats = ChatRoute(parts)
        self._relay = BrowserGuard(self._read_and_route)
        self._page = create_page(
            settings=parts.settings,
            memory=parts.memory,
            upstream=parts.upstream,
            stages=parts.stages,
            reads_ahead=lambda: parts.read_ahead.enabled,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._serve(scope, receive, send)
        except ProxyError as refusal:
            # A waiting page asks every few seconds, and a browser's first request never has the key.
            if not wants_page(scope) or refusal.status == 403:
                log.info("%s %s: %d: %s", scope["method"], scope["path"], refusal.status, refusal)
            await refusal.response(scope)(scope, receive, send)
        except asyncio.CancelledError:
            log.info("%s %s: cut off by the stop", scope["method"], scope["path"])

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == HEALTH_PATH:
            await JSONResponse({"status": "ok"})(scope, receive, send)
            return
        self._parts.guard.admit(scope)
        if f"{scope['path']}/".startswith("/memory/"):
            # A model that has never been up may be downloading for an hour, which is a good time to review.
            await self._parts.guard.check_with_server(scope, when_unknown=True)
            await self._page(scope, receive, send)
        else:
            await self._relay(scope, receive, send)

    async def _read_and_route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (body := await read_body(scope, receive)) is not None:
            await while_connected(receive, self._route(Exchange(scope, body, receive, send, self._parts.upstream)))

    async def _route(self, exchange: Exchange) -> None:
        method, path = exchange.scope["method"], exchange.scope["path"]
        if method == "POST" and path in CHAT_PATHS and await self._chats.serve(exchange):
            return
        if method == "GET" and path == STREAM_PATH:
            await self._chats.resumable.serve(exchange)
        elif method == "POST":
            async with self._parts.read_ahead.giving_way():
                await self._pass_through(exchange)
        else:
            await self._pass_through(exchange)

    async def _pass_through(self, exchange: Exchange) -> None:
        response = await exchange.forward()
        if response.status_code == 503 and wants_page(exchange.scope):
            await response.aclose()
            raise self._parts.upstream.loading()
        await exchange.relay(response)

"""The ASGI side of a port: it admits a request, reads its body within the budget, and words its failure."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from memproxy.http.bodies import announced_size, off_loop_if_large, read_body
from memproxy.http.budget import COPIES, Budget, cost_of_json, looks_like_json
from memproxy.http.errors import ProxyError, wants_page
from memproxy.http.relay import Exchange, until_interrupted
from memproxy.http.upstream import Upstream

log = logging.getLogger(__name__)

_LARGEST_UPLOAD = 25 * 2**20
_UPLOAD_COPIES = 11  # a file of entries becomes many small objects

Route = Callable[[Exchange], Coroutine[Any, Any, None]]


def with_errors_worded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except ProxyError as error:
            # A waiting page asks every few seconds, and a browser's first request never has the key.
            if not wants_page(scope) or error.status == 403:
                log.info("%s %s: %d: %s", scope["method"], scope["path"], error.status, error)
            await error.response(scope)(scope, receive, send)
        except asyncio.CancelledError:
            log.info("%s %s: cut off by the stop", scope["method"], scope["path"])

    return serve


def as_app(route: Route, budget: Budget, upstream: Upstream) -> ASGIApp:
    """The route gets the request whole, and is cancelled the moment that its client leaves."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async with budget.reserve(COPIES * announced_size(scope)) as reservation:
            body = await read_body(receive, reservation)
            if body is None:
                return
            if looks_like_json(body):  # llama-server would parse it into as many parts as we would
                reservation.grow_to(await off_loop_if_large(len(body), lambda: cost_of_json(body)))
            await until_interrupted(route(Exchange(scope, body, send, upstream, reservation)), _departure(receive))

    return serve


def within_budget(app: ASGIApp, budget: Budget) -> ASGIApp:
    """This is for an app that reads its own bodies, whose uploads take the same memory as the chats'."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        size = _LARGEST_UPLOAD if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        async with budget.reserve(min(_UPLOAD_COPIES * size, budget.total)):
            await app(scope, receive, send)

    return serve


async def _departure(receive: Receive) -> None:
    await receive()

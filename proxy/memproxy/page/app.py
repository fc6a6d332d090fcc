"""This module puts the memory page together. It gives each response its headers, and each failure its words."""

import threading
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memproxy.http.errors import ProxyError
from memproxy.http.upstream import Upstream
from memproxy.memory.view import Memory
from memproxy.options import Settings
from memproxy.page.actions import Actions
from memproxy.page.api import API, Api
from memproxy.page.fields import UPLOAD_LIMITS
from memproxy.page.history import History
from memproxy.page.markup import ROOT, compile_templates
from memproxy.page.model import Model
from memproxy.page.panel import CHAT, Panel
from memproxy.page.posts import Posts
from memproxy.page.queries import Queries
from memproxy.page.reports import Reports
from memproxy.page.site import Site, problem_page
from memproxy.page.views import Views
from memproxy.slot.drafts import Drafts
from memproxy.slot.slot import Slot
from memproxy.stages.runner import StageRunner
from memstore.errors import BadInput, MemstoreError, NoSuchEntry
from memstore.inbox import Inbox

STATIC = f"{ROOT}/static"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer a form would send `Origin: null`, which the guard refuses.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_page(
    *, settings: Settings, memory: Memory, upstream: Upstream, stages: StageRunner, slot: Slot, drafts: Drafts
) -> ASGIApp:
    threading.Thread(target=compile_templates, name="page-templates").start()  # or the first view would wait
    inbox = Inbox(settings.proposals, UPLOAD_LIMITS)
    history = History()
    posts = Posts(Actions(memory.store, memory.recaller, inbox, history), memory, slot)
    queries = Queries(memory, inbox)
    reports = Reports(settings, memory, stages, upstream.address, slot)
    model = Model(settings, memory, upstream)
    panel = Panel(memory, drafts, slot, model)
    site = Site(memory.store, Views(memory, queries, reports, model, history), panel.view, posts)
    api = Api(memory, posts, queries, reports, model)
    assets = Mount(STATIC, StaticFiles(directory=Path(__file__).with_name("static")))
    app = Starlette(
        routes=[*site.routes(), *panel.routes(), *api.routes(), assets],
        exception_handlers=dict.fromkeys((MemstoreError, ProxyError, HTTPException, ClientDisconnect), _explain),
    )

    async def page(scope: Scope, receive: Receive, send: Send) -> None:
        # A stored page would be a copy of text that may be forgotten.
        caching = "no-cache" if scope["path"].startswith(f"{STATIC}/") else "no-store"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS | {"Cache-Control": caching})
            await send(message)

        await app(scope, receive, send_with_headers)

    return page


def _explain(request: Request, error: Exception) -> Response:
    refusal = _as_proxy_error(request, error)
    path = request.scope["path"]
    if path == API or path.startswith((f"{API}/", f"{CHAT}/")):
        response = refusal.response(request.scope)
    else:
        response = problem_page(refusal.status, str(refusal))
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _as_proxy_error(request: Request, error: Exception) -> ProxyError:
    match error:
        case ProxyError():
            return error
        case HTTPException(status_code=405):
            return ProxyError(405, f"this address does not take {request.method}")
        case HTTPException():
            return ProxyError(error.status_code, "there is nothing at this address")
        case NoSuchEntry():
            return ProxyError(404, str(error))
        case BadInput() | ClientDisconnect():
            return ProxyError(400, str(error))
        case _:
            return ProxyError(500, str(error))

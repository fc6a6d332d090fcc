"""Opens the ports, serves until told to stop, and stops in order."""

import asyncio
import logging
import signal
import socket
from contextlib import suppress

import uvicorn
import uvloop
from starlette.types import Receive, Scope, Send

from memcommon import VERSION
from memproxy.app import Apps, running
from memproxy.http.addresses import authority
from memproxy.logs import log_file
from memproxy.options import Settings
from memstore.copies import Copies
from memstore.store import Store

log = logging.getLogger(__name__)

GRACE_SECONDS = 2  # for requests in flight. A reply can take an hour, so a stop cannot wait for it.


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family)


def serve(settings: Settings, listeners: list[socket.socket]) -> None:
    store = Store(settings.db)
    store.revision()  # a file that is not a store stops us before anything is written beside it
    copies = Copies(store)
    with log_file(copies, store, settings.profile.name):
        log.info("qwen_memproxy %s", VERSION)
        with suppress(asyncio.CancelledError):
            uvloop.run(_run(settings, store, copies, listeners))
        log.info("stopped")


async def _run(settings: Settings, store: Store, copies: Copies, listeners: list[socket.socket]) -> None:
    async with running(settings, store, copies) as apps:
        server = _http_server(apps, settings.direct_port)
        # uvicorn raises the signal again once it has stopped, which by default would end us before the stages finish.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, server.handle_exit)
        _announce(settings)
        await server.serve(listeners)
        # Another Ctrl-C gives up on the last snapshot and on the after-reply stages.
        stopping = asyncio.current_task()
        assert stopping
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, stopping.cancel)


def _http_server(apps: Apps, direct_port: int | None) -> uvicorn.Server:
    async def by_port(scope: Scope, receive: Receive, send: Send) -> None:
        _, port = scope["server"]
        app = apps.direct if port == direct_port else apps.with_memory
        await app(scope, receive, send)

    config = uvicorn.Config(
        by_port,
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def _announce(settings: Settings) -> None:
    upstream = authority(settings.upstream_host, settings.upstream_port)
    log.info("profile %s: forwarding to %s, with --place %s", settings.profile.name, upstream, settings.place)
    url = _url(*settings.reached_at)
    with_key = " (with the key)" if settings.key else ""
    log.info("chat at %s/memory/chat and review memory at %s/memory%s", url, url, with_key)
    if settings.direct_port:
        log.info("the model with no memory is at %s/", _url(*settings.directly_reached_at))


def _url(host: str, port: str) -> str:
    if host in ("", "0.0.0.0", "::"):
        host = "localhost"
    return f"http://{authority(host, port)}"

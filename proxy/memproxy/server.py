"""Opens the port, serves until told to stop, and stops in order."""

import asyncio
import logging
import signal
import socket
from contextlib import suppress

import uvicorn
import uvloop

from memcommon import VERSION
from memproxy.app import create_app
from memproxy.options import Settings, authority
from memproxy.parts import Parts

log = logging.getLogger(__name__)

GRACE_SECONDS = 2  # for requests in flight. A reply can take an hour, so a stop cannot wait for it.


def listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def serve(settings: Settings, listener: socket.socket) -> None:
    log.info("qwen_memproxy %s", VERSION)
    parts = Parts(settings)
    config = uvicorn.Config(
        create_app(parts),
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, which by default would end us before the stages finish.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, server.handle_exit)

    async def run() -> None:
        async with parts.running():
            _announce(settings, parts.upstream.address)
            await server.serve([listener])
            # Another Ctrl-C gives up on the after-reply stages.
            loop, stopping = asyncio.get_running_loop(), asyncio.current_task()
            assert stopping
            loop.add_signal_handler(signal.SIGINT, stopping.cancel)

    with suppress(asyncio.CancelledError):
        uvloop.run(run())
    log.info("stopped")


def _announce(settings: Settings, upstream: str) -> None:
    host, port = settings.reached_at
    url = f"http://{authority('localhost' if host in ('', '0.0.0.0', '::') else host, port)}"
    log.info("profile %s: forwarding to %s, with --place %s", settings.profile.name, upstream, settings.place)
    log.info("chat at %s/ and review memory at %s/memory%s", url, url, " (with the key)" if settings.key else "")

"""Reads a request's body within the proxy's limits."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from starlette.datastructures import Headers
from starlette.types import Receive, Scope

from memproxy.http.budget import COPIES, Reservation
from memproxy.http.errors import ProxyError

T = TypeVar("T")

MAX_REQUEST_BYTES = 64 * 2**20
LARGE_BYTES = 128 * 2**10  # work on less takes about as long as handing it to a thread


def announced_size(scope: Scope) -> int:
    size = int(Headers(scope=scope).get("content-length", 0))
    _check_size(size)
    return size


async def read_body(receive: Receive, reservation: Reservation) -> bytes | None:
    """Return None if the client left before it had sent all."""
    chunks = []
    size = 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        _check_size(size)
        reservation.grow_to(COPIES * size)  # a chunked body announces no size
        if not message.get("more_body"):
            return b"".join(chunks)


async def off_loop_if_large(size: int, work: Callable[[], T]) -> T:
    if size < LARGE_BYTES:
        return work()
    return await asyncio.to_thread(work)


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise ProxyError(413, f"The request is larger than the proxy's limit of {MAX_REQUEST_BYTES >> 20} MiB.")

"""Admits only as many request bodies as fit in the proxy's memory. The rest wait, unread, for their turn."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from memproxy.http.errors import ProxyError

# Of Compose's 1 GB, recall's index may take 270 MiB and the five stage processes that can run at once 130.
BUDGET_BYTES = 600 * 2**20
MAX_WAITING = 256

# A body is held as bytes, parsed, written out again, and copied into each stage's work order and process.
COPIES = 8
_BYTES_A_VALUE = 100  # `[],` is three bytes in the request, and a whole list once parsed
_BYTES_A_WIDE_BYTE = 12  # text beyond ASCII is escaped when it is written out
_ASCII = bytes(range(128))
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]")


def looks_like_json(body: bytes) -> bool:
    return _JSON_START.match(body) is not None


def cost_of_json(body: bytes) -> int:
    """Return an upper estimate of the memory that a chat with this body takes."""
    values = sum(body.count(mark) for mark in b"[{,:")
    wide_bytes = 0 if body.isascii() else len(body.translate(None, _ASCII))
    return COPIES * len(body) + _BYTES_A_VALUE * values + _BYTES_A_WIDE_BYTE * wide_bytes


class Budget:
    def __init__(self, total: int = BUDGET_BYTES) -> None:
        self.total = total
        self.free = total
        self._waiting = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, amount: int) -> AsyncIterator["Reservation"]:
        """Wait until the amount is free. A small request passes a large one that waits."""
        if amount > self.free:
            await self._wait_for(amount)
        reservation = Reservation(self)
        reservation.grow_to(amount)
        try:
            yield reservation
        finally:
            reservation.release()

    def give_back(self, amount: int) -> None:
        self.free += amount
        self._freed.set()
        self._freed.clear()

    async def _wait_for(self, amount: int) -> None:
        if self._waiting >= MAX_WAITING:
            raise _too_busy()
        self._waiting += 1
        try:
            while self.free < amount <= self.total:
                await self._freed.wait()
        finally:
            self._waiting -= 1


class Reservation:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._amount = 0
        self._holders = 1

    def grow_to(self, amount: int) -> None:
        """Take more at once, or refuse: two requests that each waited for the other's share would wait for ever."""
        if amount > self._budget.total:
            raise ProxyError(413, "The request's JSON has too many parts to fit in the proxy's memory.")
        more = max(amount - self._amount, 0)
        if more > self._budget.free:
            raise _too_busy()
        self._budget.free -= more
        self._amount += more

    def hold_until(self, work: asyncio.Future[Any]) -> None:
        """Keep the share beyond the request's end, for work that still has the body."""
        self._holders += 1
        work.add_done_callback(lambda _: self.release())

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self._budget.give_back(self._amount)
            self._amount = 0


def _too_busy() -> ProxyError:
    return ProxyError(429, "The proxy's memory is taken by other large requests. Try again when they are answered.")

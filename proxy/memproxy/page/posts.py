"""This module gives each action its address, reads its request, and runs it off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from starlette.requests import Request

from memproxy.memory.view import Memory
from memproxy.page.actions import Actions, Done
from memproxy.page.fields import Fields, Upload, bound, upload_of
from memproxy.slot.slot import Slot
from memstore.errors import StoreUnavailable

ReadFields = Callable[[Request], Awaitable[Fields]]
Post = Callable[[Request, ReadFields], Awaitable[Done]]


class Posts:
    def __init__(self, actions: Actions, memory: Memory, slot: Slot) -> None:
        self._actions = actions
        self._memory = memory
        self._slot = slot
        self._one_file_at_a_time = asyncio.Lock()  # Reading one takes several times its size.

    def by_path(self) -> dict[str, Post]:
        """Forms post to these paths under /memory, and scripts under /memory/api."""
        actions = self._actions
        return {
            "/add": partial(self._run, actions.add),
            "/edit": partial(self._run, actions.edit),
            "/pin": partial(self._run, actions.pin),
            "/unpin": partial(self._run, actions.unpin),
            "/approve": partial(self._run, actions.approve),
            "/reject": partial(self._run, actions.reject),
            "/keep-both": partial(self._run, actions.keep_both),
            "/undo": partial(self._run, actions.undo),
            "/forget": partial(self._run, actions.forget),
            "/load": self._load,
            "/propose": partial(self._upload, actions.propose),
            "/import": partial(self._upload, actions.import_entries),
            "/clear-snapshots": self._clear_snapshots,
        }

    async def _run(self, action: Callable[..., Done], request: Request, read: ReadFields) -> Done:
        return await self._in_thread(bound(action, await read(request)))

    async def _load(self, request: Request, read: ReadFields) -> Done:
        async with self._one_file_at_a_time:
            await asyncio.to_thread(self._actions.check_room_for_a_file)
            return await self._run(self._actions.load, request, read)

    async def _upload(self, action: Callable[[Upload], Done], request: Request, _: ReadFields) -> Done:
        # A body is read only in its turn, so uploads that wait take no memory.
        async with self._one_file_at_a_time:
            await asyncio.to_thread(self._actions.check_room_for_a_file)
            return await self._in_thread(partial(action, await upload_of(request)))

    async def _clear_snapshots(self, request: Request, _: ReadFields) -> Done:
        await self._slot.clear_snapshots()
        return Done("Cleared the snapshots.")

    async def _in_thread(self, action: Callable[[], Done]) -> Done:
        try:
            return await asyncio.to_thread(action)
        finally:
            # The proxy drops its own copies of forgotten text now, even after a forget that could not finish.
            with suppress(StoreUnavailable):
                await self._memory.current()

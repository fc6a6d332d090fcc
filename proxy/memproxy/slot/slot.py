"""The one door to the model's slot, for requests and for the upkeep that goes on between them."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

from memproxy.http.upstream import GLANCE_SECONDS, RawHeaders
from memproxy.memory.conversations import Conversations
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import whole_text
from memproxy.slot.cache import PromptCache
from memproxy.slot.drafts import Drafts
from memproxy.slot.progress import Activity
from memproxy.slot.prompt import UNKNOWN
from memproxy.slot.reader import ReadAhead
from memproxy.slot.scheduler import Interrupted, Priority, Scheduler, State
from memproxy.slot.server import Server
from memproxy.slot.snapshots import Snapshots, Usage

# A snapshot is rewritten whole, so while the chat goes on it waits until it has grown by a good share.
SHORT_PAUSE_SECONDS = 60
LONG_PAUSE_SECONDS = 600
GOOD_SHARE = 0.25
PARTING_SECONDS = 60


class Status(NamedTuple):
    state: State
    holder: Priority | None
    activity: Activity
    tokens_left: int | None
    tokens_a_second: float | None


class Slot:
    def __init__(
        self,
        *,
        scheduler: Scheduler,
        server: Server,
        cache: PromptCache,
        snapshots: Snapshots,
        drafts: Drafts,
        conversations: Conversations,
        read_ahead: ReadAhead | None,
    ) -> None:
        self._scheduler = scheduler
        self._server = server
        self._cache = cache
        self._snapshots = snapshots
        self._drafts = drafts
        self._conversations = conversations
        self._read_ahead = read_ahead
        self._chore: asyncio.Task[None] | None = None
        self._has_looked = False  # at the server
        self._is_closed = False

    @property
    def reads_ahead(self) -> bool:
        return self._read_ahead is not None and (self._cache.can_read_ahead or not self._server.run.identity)

    @property
    def is_idle(self) -> bool:
        """Whether the model has nothing to do, and nothing that it may read ahead now."""
        has_work = self._read_ahead is not None and self._read_ahead.has_work
        if self._scheduler.is_kept_for_a_draft:
            has_work = self._read_ahead is not None and self._read_ahead.has_an_unread_draft
        return self._scheduler.state is State.IDLE and self._has_looked and not has_work

    def status(self) -> Status:
        progress = self._cache.progress
        if self._scheduler.state is State.IDLE:
            return Status(State.IDLE, None, Activity.IDLE, None, progress.tokens_a_second)
        holder = self._scheduler.holder
        return Status(self._scheduler.state, holder, progress.activity, progress.tokens_left, progress.tokens_a_second)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Read ahead while the block runs, and then save what the slot holds."""
        reader = asyncio.create_task(self._read_ahead.run()) if self._read_ahead else None
        try:
            yield
        finally:
            for task in filter(None, (reader, self._chore)):
                task.cancel()
            self._is_closed = True
        with suppress(TimeoutError):
            async with asyncio.timeout(PARTING_SECONDS), self._scheduler.hold(Priority.PERSON):
                await self._cache.save()

    @contextmanager
    def chat_under_way(self, chat: Chat) -> Iterator[None]:
        self._drafts.discard()
        conversation, _, continues = self._conversations.find(chat)
        if not chat.is_private:
            owner = conversation.name if conversation and continues else self._conversations.spare_name
            self._cache.note_draft_sent(whole_text(chat.messages[chat.question_at]), owner)
        with self._scheduler.chat_under_way():
            yield

    @asynccontextmanager
    async def hold(self, priority: Priority, credentials: RawHeaders) -> AsyncIterator[PromptCache | None]:
        """Give a request the slot. One that runs beside another, in a slot of the server's choice, gets no cache."""
        can_share = priority is Priority.PERSON and self._server.run.slots != 1
        async with self._scheduler.hold(priority, can_share=can_share) as claim:
            try:
                if claim.is_alone:
                    await self._attach(credentials)
                yield self._cache if claim.is_alone else None
            finally:
                if not claim.is_alone:
                    self._cache.save_nothing()  # the server may have given it the slot that we know
                if priority is Priority.PERSON:
                    self._scheduler.keep_errands_away(LONG_PAUSE_SECONDS if self._holds_an_unsavable_chat() else 0)
                    self.wake()

    @asynccontextmanager
    async def hold_for_unknown_work(self, credentials: RawHeaders) -> AsyncIterator[None]:
        """Give the slot to a request whose prompt we do not know, once what it holds is safe."""
        async with self.hold(Priority.PERSON, credentials) as cache:
            if cache:
                await cache.switch_to(UNKNOWN)
                cache.note_request(UNKNOWN)
            yield

    def wake(self) -> None:
        if self._read_ahead:
            self._read_ahead.wake()

    def weights_may_change(self) -> None:
        self._cache.examine_again()

    def tick(self) -> None:
        """Notice a server that has restarted, save after a pause, and delete what is old."""
        if not self._is_closed and (self._chore is None or self._chore.done()):
            self._chore = asyncio.create_task(self._do_chores())

    async def snapshot_usage(self) -> Usage:
        return await asyncio.to_thread(self._snapshots.usage)

    async def clear_snapshots(self) -> None:
        """Delete every kept chat with its snapshot. What the slot holds now is not saved either."""
        self._cache.save_nothing()
        await self._snapshots.expire(max_seconds=-1)
        await self._conversations.reload()
        self.wake()

    async def _attach(self, credentials: RawHeaders) -> None:
        await self._server.identify(credentials)
        was_attached = self._cache.is_attached
        await self._cache.attach()
        if self._read_ahead and self._cache.is_attached and not was_attached:
            self._read_ahead.start_over()

    async def _do_chores(self) -> None:
        with suppress(OSError):
            await self._snapshots.expire(self._snapshots.max_seconds)
        self._conversations.drop_expired(self._snapshots.max_seconds)
        if self._scheduler.state is not State.IDLE:
            return
        with suppress(Interrupted, TimeoutError):
            async with self._scheduler.hold(Priority.CHAT_IN_PROGRESS):
                was_usable = self._server.is_usable
                async with asyncio.timeout(GLANCE_SECONDS):
                    await self._server.identify()
                if not self._cache.is_attached:
                    await self._attach([])
                elif not was_usable:
                    self.wake()
                if self._is_time_to_save():
                    await self._cache.save()
            self._has_looked = True

    def _holds_an_unsavable_chat(self) -> bool:
        current = self._conversations.in_progress
        return current is not None and current.name == self._cache.held.owner and self._cache.would_be_lost

    def _is_time_to_save(self) -> bool:
        pause = time.monotonic() - self._cache.changed_at
        if pause >= LONG_PAUSE_SECONDS:
            return True
        return pause >= SHORT_PAUSE_SECONDS and self._cache.unsaved >= GOOD_SHARE * len(self._cache.held.tokens)

"""Has the model read what the next requests will begin with, while nobody waits for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from memproxy.http.errors import ProxyError
from memproxy.http.relay import until_interrupted
from memproxy.memory.conversation import Conversation
from memproxy.memory.conversations import Conversations
from memproxy.memory.view import Memory, MemoryState
from memproxy.prompt.prefixes import shared_length
from memproxy.slot.cache import WORTH_A_FILE, PromptCache
from memproxy.slot.drafts import Draft, Drafts
from memproxy.slot.forecast import Forecaster
from memproxy.slot.scheduler import Interrupted, Priority, Scheduler
from memproxy.slot.snapshots import Snapshots
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)

MAX_OLDER_CHATS = 12
RETRY_SECONDS = 2
# With `--place user`, reading ahead moves the facts to the next question, and Regenerate wants them where they were.
WORTH_KEEPING_TOKENS = 64
SMALL_SNAPSHOT_BYTES = 64 * 2**20


class Outdated(Exception):
    """The memory has changed since this round of reading began."""


class SlotIsNeeded(Exception):
    """The chat in progress has no snapshot, so nothing else may be read."""


class ReadAhead:
    def __init__(
        self,
        *,
        scheduler: Scheduler,
        cache: PromptCache,
        snapshots: Snapshots,
        forecaster: Forecaster,
        drafts: Drafts,
        memory: Memory,
        conversations: Conversations,
    ) -> None:
        self._scheduler = scheduler
        self._cache = cache
        self._snapshots = snapshots
        self._forecaster = forecaster
        self._drafts = drafts
        self._memory = memory
        self._conversations = conversations
        self._is_due = asyncio.Event()
        self._is_reading = False
        self._state: MemoryState | None = None
        self._done: dict[str, object] = {}  # what was read for each name, which is never read twice

    @property
    def has_work(self) -> bool:
        return self._is_reading or self._is_due.is_set()

    @property
    def has_an_unread_draft(self) -> bool:
        return self.has_work and self._done.get("draft") is not self._drafts.current

    def wake(self) -> None:
        """Begin anew, because a chat, a draft or the memory has changed."""
        self._is_due.set()

    def start_over(self) -> None:
        """Begin anew for a server that holds nothing."""
        self._done.clear()
        self.wake()

    async def run(self) -> None:
        while True:
            self._is_reading = False
            await self._is_due.wait()
            self._is_reading = True
            self._is_due.clear()
            try:
                await until_interrupted(self._read_all(), self._is_due.wait())
            except (Interrupted, Outdated):
                self.wake()
            except (ProxyError, StoreUnavailable) as error:
                log.debug("read-ahead is put off: %s", error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_due.wait(), RETRY_SECONDS)
                self.wake()
            except Exception:
                log.exception("WARNING: read-ahead failed")

    async def _read_all(self) -> None:
        state = await self._memory.current()
        if state is not self._state:
            self._state = state
            self._done.clear()
        # An opening may be part of another's snapshot, which can go, so it is looked at in every round.
        names = {"draft", *(known.name for known in self._conversations.chats)}
        self._done = {name: version for name, version in self._done.items() if name in names}
        if not self._cache.can_read_ahead:
            return
        draft = self._drafts.current
        if draft:
            await self._once(Priority.DRAFT, "draft", draft, partial(self._read_draft, draft, state))
        current = self._conversations.in_progress
        if current and current.history:
            work = partial(self._read_chat_in_progress, current, state)
            await self._once(Priority.CHAT_IN_PROGRESS, current.name, current.history, work)
        with suppress(SlotIsNeeded):
            for other in self._others(current):
                await self._once(Priority.UPKEEP, other.name, other.history, partial(self._read_other, other, state))
        if self._cache.is_older_than(state.revision):
            async with self._scheduler.hold(Priority.UPKEEP):
                if self._cache.is_older_than(state.revision):
                    await self._cache.clear()
        if not self._is_due.is_set():
            log.debug("read ahead: %d tokens are ready", len(self._cache.held.tokens))

    async def _once(self, priority: Priority, name: str, version: object, work: Callable[[], Awaitable[None]]) -> None:
        if self._done.get(name) is version:
            return
        async with self._scheduler.hold(priority):
            await self._check_memory()
            if self._is_due.is_set():
                raise Outdated
            try:
                await work()
            except ProxyError as error:
                if error.is_absence:
                    raise
                log.debug("read-ahead skipped a chat: %s", error)
        self._done[name] = version

    def _others(self, current: Conversation | None) -> list[Conversation]:
        """Without snapshots there is only the slot, which the chat in progress keeps."""
        openings = self._conversations.openings
        if not self._snapshots.are_on:
            return [] if self._cache.held.has_history or self._cache.held.draft else openings[:1]
        older = [chat for chat in self._conversations.chats if chat is not current and chat.may_be_stored]
        return [other for other in (*openings, *older[:MAX_OLDER_CHATS]) if other.history]

    async def _read_draft(self, draft: Draft, state: MemoryState) -> None:
        prompt = await self._forecaster.draft(draft.chat, state, is_settled=draft.is_settled)
        # Short steps would keep the server from looking for the chat in its RAM cache.
        if self._snapshots.are_on or prompt.owner == self._cache.held.owner or not prompt.has_history:
            await self._cache.read(prompt, before_step=self._check_memory)

    async def _read_chat_in_progress(self, conversation: Conversation, state: MemoryState) -> None:
        held = self._cache.held
        if not self._snapshots.are_on and conversation.name != held.owner and not self._cache.has_restarted:
            return
        prompt = await self._forecaster.next_request(conversation, state)
        if held.owner == conversation.name and not held.draft:
            lost = min(len(held.tokens), held.storable) - shared_length(held.tokens, prompt.tokens)
            if lost >= WORTH_KEEPING_TOKENS and self._snapshots.size_of(len(held.tokens)) <= SMALL_SNAPSHOT_BYTES:
                await self._cache.save(self._conversations.spare_name)
        if not held.draft or self._cache.missing(prompt):
            await self._cache.read(prompt, before_step=self._check_memory)

    async def _read_other(self, conversation: Conversation, state: MemoryState) -> None:
        # An older chat is not rewritten for each new entry, which it can as well be told when it is next used.
        prompt = await self._forecaster.next_request(conversation, state, with_news=conversation.is_opening)
        if self._cache.missing(prompt) < WORTH_A_FILE:
            return
        if self._snapshots.are_on and not self._snapshots.has_room_for(prompt, by_evicting=conversation.is_opening):
            return
        await self._cache.save()
        current = self._conversations.in_progress
        if current and current.name == self._cache.held.owner and not self._cache.is_on_disk:
            raise SlotIsNeeded
        await self._cache.read(prompt, before_step=self._check_memory)
        await self._cache.save()

    async def _check_memory(self) -> None:
        if await self._memory.current() is not self._state:
            raise Outdated

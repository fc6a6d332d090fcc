"""The proxy's view of the store. This is the one place that notices a change, and has what was retracted dropped."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from memproxy.memory.conversations import Conversations
from memproxy.memory.recent import RecentChats
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import attached_text
from memstore.copies import Copies
from memstore.entries import Entry
from memstore.errors import ForgetUnfinished, StoreUnavailable
from memstore.recall.recaller import Recaller
from memstore.standing import Standing
from memstore.store import Filter, Revision, Store

log = logging.getLogger(__name__)

RETRY_SECONDS = 60  # for a forget that could not be finished


class MemoryState(NamedTuple):
    revision: Revision
    standing: list[Entry]
    approved: int


class Memory:
    def __init__(
        self,
        store: Store,
        *,
        copies: Copies,
        standing: Standing,
        recaller: Recaller,
        recall_chars: int,
        conversations: Conversations,
        recent: RecentChats,
    ) -> None:
        self.store = store
        self.recaller = recaller
        self.recent = recent
        self.listeners: list[Callable[[], None]] = []  # each is called after a change
        self._copies = copies
        self._standing = standing
        self._recall_chars = recall_chars
        self._conversations = conversations
        self._lock = asyncio.Lock()
        self._forget_problem = ""
        self._retry_at = 0.0
        self.last_seen = self._read(None)
        self._log_count()

    async def current(self) -> MemoryState:
        """Raise StoreUnavailable rather than let a chat go on with old memory or none."""
        # A caller that is cancelled must not leave a retraction half done.
        return await asyncio.shield(self._refresh())

    async def were_forgotten(self, entries: list[Entry], since: MemoryState) -> bool:
        """Say whether any of the entries, which were read in that state, is gone. If in doubt, it is."""
        ids = {entry.id for entry in entries}
        try:
            if (await self.current()).revision.last_forget == since.revision.last_forget:
                return False
            return len(await asyncio.to_thread(self.store.get_many, ids)) < len(ids)
        except StoreUnavailable:
            return True

    def can_recall(self, state: MemoryState) -> bool:
        return self._recall_chars > 0 and state.approved > len(state.standing)

    async def recall(self, chat: Chat, state: MemoryState) -> tuple[Entry, ...]:
        """Return the entries beyond the standing ones that the chat's latest question should be sent with."""
        if not chat.just_saved and not self.can_recall(state):
            return ()
        return await asyncio.to_thread(self._recall, chat, state)

    def _recall(self, chat: Chat, state: MemoryState) -> tuple[Entry, ...]:
        entries = {entry.id: entry for entry in self.store.get_many(chat.just_saved) if entry.live}
        if self.can_recall(state):
            matches = self.recaller.recall(
                chat.question,
                previous=chat.previous_question,
                attached=attached_text(chat.messages[chat.question_at]),
                standing={entry.id for entry in state.standing},
                budget=self._recall_chars,
            )
            entries |= {match.entry.id: match.entry for match in matches}
        return tuple(entries.values())

    async def _refresh(self) -> MemoryState:
        async with self._lock:
            old = self.last_seen
            new = await asyncio.to_thread(self._read, old)
            if new is old:
                return old
            if new.revision.epoch != old.revision.epoch:
                self.recent.wipe()
                await self._conversations.retract(new.revision)
                if self._forget_problem:
                    self._conversations.drop_all()
            self.last_seen = new
            if (new.approved, len(new.standing)) != (old.approved, len(old.standing)):
                self._log_count()
            for listener in self.listeners:
                listener()
            return new

    def _read(self, known: MemoryState | None) -> MemoryState:
        # The revision is read first, so a change that slips in between is seen as one at the next look.
        revision = self.store.revision()
        is_time_to_retry = bool(self._forget_problem) and time.monotonic() > self._retry_at
        if known is None or is_time_to_retry or revision.last_forget != known.revision.last_forget:
            self._finish_forgets()
        if known and revision == known.revision:
            return known
        return MemoryState(revision, self._standing.entries(), self.store.count(Filter("approved")))

    def _finish_forgets(self) -> None:
        try:
            self._copies.finish()
        except ForgetUnfinished as error:
            if str(error) != self._forget_problem:
                log.warning("WARNING: %s", error)
            self._forget_problem = str(error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
        else:
            self._forget_problem = ""

    def _log_count(self) -> None:
        state = self.last_seen
        log.info("memory: %d approved entries, %d in every chat", state.approved, len(state.standing))

"""The proxy's view of the store: always current, and with no copy left of what has been forgotten."""

import asyncio
import logging
from typing import NamedTuple

from memproxy.memory.plans import Conversations
from memproxy.memory.recent import Activity
from memproxy.options import Settings
from memproxy.prompt.chat import Chat
from memproxy.prompt.plan import Plan
from memstore.entries import Entry
from memstore.errors import StoreUnavailable
from memstore.recall.recaller import Recaller
from memstore.store import Filter, Revision, Store

log = logging.getLogger(__name__)


class MemoryState(NamedTuple):
    revision: Revision
    standing: list[Entry]
    approved: int


class Memory:
    def __init__(self, settings: Settings) -> None:
        self.store = Store(settings.db)
        self.recaller = Recaller(self.store, settings.embedding_model)
        self.conversations = Conversations()
        self.activity = Activity()
        self._settings = settings
        self._lock = asyncio.Lock()
        self.last_seen = self._read(None)
        self._log_count()

    async def current(self) -> MemoryState:
        """Raises StoreUnavailable rather than let a chat go on with old memory or none."""
        async with self._lock:
            old, new = self.last_seen, await asyncio.to_thread(self._read, self.last_seen)
            if new.revision.epoch != old.revision.epoch:
                entries = await asyncio.to_thread(self.store.get_many, self.conversations.entry_ids())
                self.conversations.keep_only(entry for entry in entries if entry.live)
                self.activity.wipe()
            self.last_seen = new
            if (new.approved, len(new.standing)) != (old.approved, len(old.standing)):
                self._log_count()
            return new

    async def are_live(self, entries: list[Entry], made_from: MemoryState) -> bool:
        """Whether the entries, read with that snapshot, may still reach a model as they are. False if in doubt."""
        try:
            if (await self.current()).revision.epoch == made_from.revision.epoch:
                return True
            now = await asyncio.to_thread(self.store.get_many, [entry.id for entry in entries])
        except StoreUnavailable:
            return False
        return {(entry.id, entry.text) for entry in entries} == {(entry.id, entry.text) for entry in now if entry.live}

    def can_recall(self, snapshot: MemoryState) -> bool:
        return self._settings.recall_chars > 0 and snapshot.approved > len(snapshot.standing)

    async def recall(self, chat: Chat, snapshot: MemoryState) -> tuple[Entry, ...]:
        if not self.can_recall(snapshot):
            return ()
        matches = await asyncio.to_thread(
            self.recaller.recall,
            chat.question,
            previous=chat.previous_question,
            standing={entry.id for entry in snapshot.standing},
            budget=self._settings.recall_chars,
        )
        return tuple(match.entry for match in matches)

    def keep(self, chat: Chat, plan: Plan, made_from: MemoryState, *, through: int) -> None:
        """Note what the conversation was sent, unless some of that may have been forgotten since."""
        if made_from.revision.epoch == self.last_seen.revision.epoch:
            self.conversations.keep(chat, plan, through=through)

    def _read(self, known: MemoryState | None) -> MemoryState:
        # The revision is read first, so a change that slips in between is seen as one at the next look.
        revision = self.store.revision()
        if known and revision == known.revision:
            return known
        return MemoryState(revision, self.store.standing(self._settings.limit), self.store.count(Filter("approved")))

    def _log_count(self) -> None:
        snapshot = self.last_seen
        log.info("memory: %d approved entries, %d in every chat", snapshot.approved, len(snapshot.standing))

"""These queries read what the page and the API show of the store: a page's worth, however large the store is."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from memproxy.memory.view import Memory
from memproxy.page.fields import Fields, bound
from memstore.entries import STATUSES, Entry, Kind
from memstore.errors import BadInput
from memstore.exchange import export_json
from memstore.inbox import Inbox, Waiting
from memstore.store import Filter

PAGE = 50
MAX_PAGE = 1_000


class Listing(NamedTuple):
    entries: list[Entry]
    related: list[Entry]  # They lack the words that were searched for, but are close in meaning.
    offset: int
    more: bool


class SourceCount(NamedTuple):
    source: str
    entries: int
    pending: int


class Queries:
    """Every method blocks, apart from `listing`."""

    def __init__(self, memory: Memory, inbox: Inbox) -> None:
        self._memory = memory
        self._store = memory.store
        self._recaller = memory.recaller
        self._inbox = inbox
        self._reading_files = threading.Lock()
        self._file_stamps: list[tuple[str, int, int]] = []
        self._files: list[Waiting] = []

    async def listing(self, fields: Fields) -> Listing:
        state = await self._memory.current()
        return await asyncio.to_thread(bound(partial(self._list, state.standing), fields))

    def similar(self, entry: Entry) -> list[Entry]:
        return [match.entry for match in self._recaller.similar(entry.text, other_than=entry.id)]

    def sources(self) -> list[SourceCount]:
        pending = dict(self._store.sources("pending"))
        return [SourceCount(name, entries, pending.get(name, 0)) for name, entries in self._store.sources()]

    def files(self) -> list[Waiting]:
        """List the proposals files that wait. They are read again only when one has changed."""
        stamps = []
        for name in self._inbox.names():
            with suppress(FileNotFoundError):
                file = (self._inbox.folder / name).stat()
                stamps.append((name, file.st_size, file.st_ctime_ns))
        with self._reading_files:  # or each open tab would hold a large file in memory
            if stamps != self._file_stamps:
                self._files = self._inbox.waiting()
                self._file_stamps = stamps
            return self._files

    def export(self) -> Iterator[str]:
        """The store is read in batches, so that this takes little memory and a slow download stops no writer."""
        ids = self._store.ids(Filter())
        starts = range(0, len(ids), MAX_PAGE)
        batches = (self._store.get_many(ids[start : start + MAX_PAGE]) for start in starts)
        pieces = export_json(chain.from_iterable(batches))
        # Pieces are joined, since each costs a trip to a thread.
        yield from iter(lambda: "".join(islice(pieces, MAX_PAGE)), "")

    def _list(
        self,
        standing: list[Entry],
        status: str = "approved",
        q: str = "",
        kind: Kind | None = None,
        importance: int | None = None,
        source: str | None = None,
        offset: int = 0,
        limit: int = PAGE,
    ) -> Listing:
        """The newest entries come first. `status` may also be "standing" or "all"."""
        if limit > MAX_PAGE:
            raise BadInput(f"limit must be at most {MAX_PAGE:,}: go on with offset, or use export")
        where = Filter(kind=kind, importance=importance, source_id=source, words=q)
        if status in STATUSES:
            where = where._replace(status=status)
        elif status == "standing":
            where = where._replace(ids=[entry.id for entry in standing])
        found = self._store.find(where, newest_first=True, limit=limit + 1, offset=offset)
        if len(found) > limit:
            return Listing(found[:limit], [], offset, more=True)
        return Listing(found, self._related(where), offset, more=False)

    def _related(self, where: Filter) -> list[Entry]:
        if not where.words.strip():
            return []
        close = [match.entry for match in self._recaller.find(where.words)]
        if where.ids is not None:
            close = [entry for entry in close if entry.id in where.ids]
        where = where._replace(ids=[entry.id for entry in close])
        wanted = set(self._store.ids(where._replace(words=""))) - set(self._store.ids(where))
        return [entry for entry in close if entry.id in wanted]

"""What the page and the API show of the store. Each call reads a page's worth, however many entries there are."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from memproxy.memory.view import Memory
from memstore.entries import STATUSES, Entry, Kind
from memstore.errors import BadInput
from memstore.exchange import export_json
from memstore.inbox import Inbox, Waiting
from memstore.store import Filter

PAGE = 50
MAX_PAGE = 1_000


class Listing(NamedTuple):
    entries: list[Entry]
    offset: int
    more: bool


class SourceCount(NamedTuple):
    source: str
    entries: int
    pending: int


class Queries:
    """Every method blocks."""

    def __init__(self, memory: Memory, inbox: Inbox, standing_limit: int) -> None:
        self._store = memory.store
        self._recaller = memory.recaller
        self._standing_limit = standing_limit
        self._inbox = inbox
        self._reading_files = threading.Lock()
        self._files: tuple[object, list[Waiting]] = (None, [])

    def entries(
        self,
        status: str = "approved",
        q: str = "",
        kind: Kind | None = None,
        importance: int | None = None,
        source: str | None = None,
        offset: int = 0,
        limit: int = PAGE,
    ) -> Listing:
        """Newest first. `status` may also be "standing" or "all"."""
        if limit > MAX_PAGE:
            raise BadInput(f"limit must be at most {MAX_PAGE:,}: go on with offset, or use export")
        where = Filter(next((known for known in STATUSES if known == status), None), kind, importance, source, q)
        if status == "standing":
            where = where._replace(ids=[entry.id for entry in self._store.standing(self._standing_limit)])
        found = self._store.find(where, newest_first=True, limit=limit + 1, offset=offset)
        return Listing(found[:limit], offset, more=len(found) > limit)

    def similar(self, entry: Entry) -> list[Entry]:
        return [match.entry for match in self._recaller.similar(entry.text, other_than=entry.id)]

    def sources(self) -> list[SourceCount]:
        pending = dict(self._store.sources("pending"))
        return [SourceCount(name, entries, pending.get(name, 0)) for name, entries in self._store.sources()]

    def files(self) -> list[Waiting]:
        """The proposals files that wait. They are read again only when one has changed."""
        stamps = []
        for name in self._inbox.names():
            with suppress(FileNotFoundError):
                file = (self._inbox.folder / name).stat()
                stamps.append((name, file.st_size, file.st_ctime_ns))
        with self._reading_files:  # or each open tab would hold a large file in memory
            if stamps != self._files[0]:
                self._files = (stamps, self._inbox.waiting())
            return self._files[1]

    def export(self) -> Iterator[str]:
        """In batches, so that it takes little memory and a slow download stops no writer."""
        ids = self._store.ids(Filter())
        batches = (self._store.get_many(ids[start : start + MAX_PAGE]) for start in range(0, len(ids), MAX_PAGE))
        pieces = export_json(chain.from_iterable(batches))
        while many := "".join(islice(pieces, MAX_PAGE)):  # each costs a trip to a thread
            yield many

"""What the page and the API show of the store. Each call reads a page's worth, however many entries there are."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from memproxy.parts import Parts
from memstore import rows
from memstore.entries import STATUSES, Entry, Kind, folded
from memstore.errors import BadInput
from memstore.exchange import export_json
from memstore.inbox import Inbox, Waiting
from memstore.store import Filter

PAGE = 50
MAX_PAGE = 1_000
UP_NEXT = 8


class Listing(NamedTuple):
    entries: list[Entry]
    offset: int
    more: bool


class Queue(NamedTuple):
    total: int
    position: int  # of the current entry, from 0
    previous: Entry | None
    current: Entry
    following: list[Entry]


class SourceCount(NamedTuple):
    source: str
    entries: int
    pending: int


class Shelves:
    """Every method blocks."""

    def __init__(self, parts: Parts) -> None:
        self._store = parts.memory.store
        self._recaller = parts.memory.recaller
        self._standing_limit = parts.settings.limit
        self._inbox = Inbox(parts.settings.proposals)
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
            standing = reversed(self._store.standing(self._standing_limit))
            found = [entry for entry in standing if _passes(entry, where)][offset : offset + limit + 1]
        else:
            found = self._store.find(where, newest_first=True, limit=limit + 1, offset=offset)
        return Listing(found[:limit], offset, more=len(found) > limit)

    def queue(self, source: str | None, at: int) -> Queue | None:
        """The pending entries around the first one from id `at` on. Past the last, it comes round to those skipped."""
        where = Filter("pending", source_id=source)
        condition, values = rows.condition(where)
        with self._store.database.reading() as db:
            counts = f"SELECT count(*), count(*) FILTER (WHERE id < ?) FROM entries WHERE {condition}"
            total, earlier = db.execute(counts, [at, *values]).fetchone()
            if not total:
                return None
            position = earlier % total
            window = f"{condition} ORDER BY id LIMIT ? OFFSET ?"
            previous = rows.select(db, window, *values, 1, position - 1)[0] if position else None
            current, *following = rows.select(db, window, *values, 1 + UP_NEXT, position)
        return Queue(total, position, previous, current, following)

    def similar(self, entry: Entry) -> list[Entry]:
        return [match.entry for match in self._recaller.similar_to_each([entry])[entry.id]]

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


def _passes(entry: Entry, where: Filter) -> bool:
    exact = all(getattr(where, field) in (None, getattr(entry, field)) for field in ("kind", "importance", "source_id"))
    return exact and all(word in folded(entry.text) for word in folded(where.words).split())

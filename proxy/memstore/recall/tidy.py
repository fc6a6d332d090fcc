"""Lists the likely conflicts and duplicates among the approved entries. Only the operator settles them."""

import re
import threading
from collections.abc import Collection, Iterator

from memcommon.text import fold
from memstore.dates import MONTHS, WEEKDAYS
from memstore.entries import Entry
from memstore.recall import english
from memstore.recall.match import Pair
from memstore.recall.matters import wording_of
from memstore.recall.neighbours import Neighbour, Neighbours
from memstore.store import Filter, Revision, Store

# Each entry is compared with all the others, so in a large store only the latest are examined.
_MOST_COMPARISONS = 25_000_000
_BATCH = 200
# A pair costs the operator a decision, so more is asked of it than for sending, most of all with no word of change.
_LEAST_STRENGTH = {True: 0.33, False: 0.4}
_LEAST_LIKENESS_OF_DUPLICATES = 0.82
_WORD = re.compile(r"\w+(?:[@./:-]\w+)*")  # an address or a time is one word
_NEGATIONS = frozenset({"no", "not", "never", "t", "cannot"})


class Tidy:
    """It remembers which entries had no pair, so that listing again after a decision is quick."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._revision: Revision | None = None
        self._unpaired: set[int] = set()

    def pairs(self, neighbours: Neighbours, among: Collection[int] | None, limit: int, is_indexed: bool) -> list[Pair]:
        with self._store.database.reading() as db:
            settled = {frozenset(pair) for pair in db.execute("SELECT older, newer FROM kept_pairs")}
        pairs: list[Pair] = []
        with self._lock:
            self._note_changes(neighbours)
            for entry in self._examined(among):
                likely = _worth_asking(neighbours.of(entry), with_newer=among is not None)
                if is_indexed and not likely:
                    self._unpaired.add(entry.id)
                for neighbour in likely:
                    ids = frozenset({entry.id, neighbour.entry.id})
                    if ids not in settled:
                        settled.add(ids)
                        pairs.append(_pair(entry, neighbour))
                if len(pairs) >= limit:
                    break
        return pairs[:limit]

    def _note_changes(self, neighbours: Neighbours) -> None:
        revision = self._store.revision()
        changed = self._store.changed_since(self._revision) if self._revision else None
        self._revision = revision
        if changed is None or len(changed) > _BATCH:
            self._unpaired.clear()
            return
        for entry in self._store.get_many(changed):
            self._unpaired -= {entry.id, *(neighbour.entry.id for neighbour in neighbours.of(entry))}

    def _examined(self, among: Collection[int] | None) -> Iterator[Entry]:
        approved = self._store.ids(Filter("approved"))
        ids = sorted(approved if among is None else among, reverse=True)[: _MOST_COMPARISONS // max(len(approved), 1)]
        if among is None:
            ids = [entry_id for entry_id in ids if entry_id not in self._unpaired]
        for start in range(0, len(ids), _BATCH):
            entries = self._store.get_many(ids[start : start + _BATCH])
            yield from (entry for entry in reversed(entries) if entry.live)


def _worth_asking(neighbours: list[Neighbour], *, with_newer: bool) -> list[Neighbour]:
    """The likeliest older neighbour and, if asked for, the likeliest newer one."""
    likely = [
        neighbour
        for neighbour in neighbours
        if neighbour.is_restatement or neighbour.strength >= _LEAST_STRENGTH[neighbour.is_change]
    ]
    older = [neighbour for neighbour in likely if not neighbour.is_newer]
    newer = [neighbour for neighbour in likely if neighbour.is_newer and with_newer]
    return older[:1] + newer[:1]


def _pair(entry: Entry, neighbour: Neighbour) -> Pair:
    older, newer = (entry, neighbour.entry) if neighbour.is_newer else (neighbour.entry, entry)
    is_alike = neighbour.likeness >= _LEAST_LIKENESS_OF_DUPLICATES
    return Pair(older, newer, "duplicate" if is_alike and _say_the_same(older.text, newer.text) else "conflict")


def _say_the_same(one: str, other: str) -> bool:
    """Whether two texts that are close in meaning agree in their names, numbers, negations and words of change."""
    if wording_of(one).is_change != wording_of(other).is_change:
        return False
    differing = set(_WORD.findall(fold(one))) ^ set(_WORD.findall(fold(other)))
    names = {*english.names(one), *english.names(other)}
    names.update(WEEKDAYS, map(str.lower, MONTHS))
    return not any(word in names or word in _NEGATIONS or not word.isalpha() for word in differing)

"""Reads live entries by id. Opening the store costs a third of an encoding, so a small one is read once, whole."""

from collections.abc import Collection
from functools import cached_property

from memstore.entries import Entry
from memstore.store import Filter, Store

SMALL_STORE = 3_000  # entries


class Lookup:
    """An instance is good for one revision of the store. The indexes may lag behind that, but this does not."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def live(self, ids: Collection[int]) -> list[Entry]:
        """Those of the entries that may reach a model."""
        if self._all is not None:
            return [self._all[entry_id] for entry_id in ids if entry_id in self._all]
        if not ids:
            return []
        return [entry for entry in self._store.get_many(ids) if entry.live]

    @cached_property
    def _all(self) -> dict[int, Entry] | None:
        if self._store.find(Filter("approved"), limit=1, offset=SMALL_STORE):
            return None
        return {entry.id: entry for entry in self._store.find(Filter("approved")) if entry.live}

"""The vectors of the live entries: searched in memory, and kept in the store so that each is computed once."""

import json
import logging
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memcommon.embedder import Embedder, Floats
from memstore.entries import Entry
from memstore.errors import StoreUnavailable
from memstore.recall.follower import Index
from memstore.store import Store

log = logging.getLogger(__name__)

Ids = NDArray[np.int64]

_ENCODED_AT_ONCE = 8
_SAVED_AT_ONCE = 1_000

_LOAD = "SELECT entry_id, vector FROM vectors WHERE model = ? AND entry_id IN (SELECT value FROM json_each(?))"
# The entry may have been forgotten or edited while its vector was computed.
_SAVE = "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM entries WHERE id = ? AND text = ?"


class VectorIndex(Index):
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self._database = store.database
        self._lock = threading.Lock()
        self._has_warned = False
        self.clear()

    def cosines(self, vector: Floats) -> tuple[Ids, Floats]:
        with self._lock:
            count = len(self._row_of)
            # Unlike a matrix product, einsum makes no float copy and leaves no threads spinning on the model's cores.
            products = np.einsum("ij,j->i", self._rows["vector"][:count], vector)
            return self._rows["id"][:count].copy(), products / self._rows["length"][:count]

    def clear(self) -> None:
        with self._lock:
            # Vectors stay packed, in a quarter of the memory that floats would take.
            row = [("id", np.int64), ("length", np.float32), ("vector", np.int8, self.embedder.dimensions)]
            self._rows = np.zeros(0, np.dtype(row, align=True))
            self._row_of: dict[int, int] = {}
        self._to_encode: dict[int, str] = {}
        self._to_save: dict[int, tuple[str, bytes]] = {}

    def update(self, ids: Sequence[int], live: Sequence[Entry]) -> None:
        with self._database.reading() as db:
            stored = dict(db.execute(_LOAD, [self.embedder.name, json.dumps([entry.id for entry in live])]))
        self._remove(ids)
        self._add({entry_id: packed for entry_id, packed in stored.items() if len(packed) == self.embedder.dimensions})
        self._to_encode.update((entry.id, entry.text) for entry in live if entry.id not in self._row_of)

    def work(self) -> int:
        for _ in range(min(_ENCODED_AT_ONCE, len(self._to_encode))):
            entry_id, text = self._to_encode.popitem()
            packed = pack(self.embedder.encode(text).vector)
            self._add({entry_id: packed})
            self._to_save[entry_id] = (text, packed)
        return len(self._to_encode)

    def save(self, *, is_last: bool) -> None:
        if len(self._to_save) < (1 if is_last else _SAVED_AT_ONCE):
            return
        rows = [(self.embedder.name, packed, entry_id, text) for entry_id, (text, packed) in self._to_save.items()]
        self._to_save = {}
        try:
            with self._database.writing() as db:
                db.executemany(_SAVE, rows)
        except StoreUnavailable as error:
            if not self._has_warned:
                log.warning("recall works, but its vectors will be computed again at the next start: %s", error)
            self._has_warned = True

    def _add(self, packed: dict[int, bytes]) -> None:
        vectors = np.frombuffer(b"".join(packed.values()), np.int8).reshape(-1, self.embedder.dimensions)
        with self._lock:
            start, end = len(self._row_of), len(self._row_of) + len(packed)
            if end > len(self._rows):
                larger = np.zeros(2 * end, self._rows.dtype)  # the spare rows take no memory until they are written
                larger[:start] = self._rows[:start]
                self._rows = larger
            added = self._rows[start:end]
            added["id"], added["length"], added["vector"] = list(packed), np.linalg.norm(vectors, axis=1), vectors
            self._row_of.update(zip(packed, range(start, end), strict=True))

    def _remove(self, ids: Sequence[int]) -> None:
        with self._lock:
            for entry_id in ids:
                self._to_encode.pop(entry_id, None)
                self._to_save.pop(entry_id, None)
                if entry_id in self._row_of:
                    # The last row fills the gap.
                    row, last = self._row_of[entry_id], len(self._row_of) - 1
                    self._rows[row] = self._rows[last]
                    self._rows["vector"][last] = 0
                    self._row_of[int(self._rows["id"][row])] = row
                    del self._row_of[entry_id]


def pack(vector: Floats) -> bytes:
    """A byte for each dimension. Only the direction matters, so the scale is not kept."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))

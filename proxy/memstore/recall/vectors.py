"""The vectors of the live entries, which the store keeps so that each entry is encoded once.

A stored value is the whole text's vector, a byte for each dimension, and then its tokens' vectors, a bit for each.
The first part is searched in memory. The second is read only for the few entries that a question looks at closely.
"""

import json
import logging
import math
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memcommon.embedder import Embedder, Encoded, Floats
from memstore.entries import Entry
from memstore.errors import StoreUnavailable
from memstore.recall.lookup import SMALL_STORE
from memstore.recall.updater import Index
from memstore.store import Store

log = logging.getLogger(__name__)

Ids = NDArray[np.int64]
Bits = NDArray[np.uint8]

_ENCODED_AT_ONCE = 8
_SAVED_AT_ONCE = 1_000
_MOST_TOKENS_KEPT = 40

_LOAD = """SELECT entry_id, substr(vector, 1, ?) FROM vectors
    WHERE model = ? AND entry_id IN (SELECT value FROM json_each(?))"""
# The entry may have been forgotten or edited while its vector was computed.
_SAVE = "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM entries WHERE id = ? AND text = ?"


class VectorIndex(Index):
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self._database = store.database
        self._lock = threading.Lock()
        self._token_bytes = math.ceil(embedder.dimensions / 8)
        self._has_warned = False
        self.clear()

    def understands(self, *, is_foreign: bool) -> bool:
        """Whether the vectors mean anything for a text. An English model finds all texts of another language alike."""
        return self.embedder.is_multilingual or not is_foreign

    def cosines(self, vector: Floats) -> tuple[Ids, Floats]:
        with self._lock:
            count = len(self._row_of)
            # Unlike a matrix product, einsum makes no float copy and leaves no threads spinning on the model's cores.
            products = np.einsum("ij,j->i", self._rows["vector"][:count], vector)
            return self._rows["id"][:count].copy(), products / self._rows["length"][:count]

    def vector_of(self, entry: Entry) -> Floats:
        with self._lock:
            if entry.id in self._row_of:
                row = self._rows[self._row_of[entry.id]]
                return np.asarray(row["vector"] / row["length"], np.float32)
        return self.embedder.encode(entry.text).vector

    def token_signs(self, entries: Sequence[Entry]) -> list[Bits]:
        """For each entry, a row for each token, with 1 where its vector is positive and 0 elsewhere."""
        values = {entry.id: self._held(entry) for entry in entries}
        values |= self._load([entry for entry in entries if not values[entry.id]], whole=True)
        signs = []
        for entry in entries:
            packed = values[entry.id] or pack(self.embedder.encode(entry.text))
            tokens = np.frombuffer(packed, np.uint8, offset=self.embedder.dimensions).reshape(-1, self._token_bytes)
            signs.append(np.unpackbits(tokens, axis=1, count=self.embedder.dimensions))
        return signs

    def _held(self, entry: Entry) -> bytes:
        text, packed = self._whole.get(entry.id) or self._to_save.get(entry.id) or ("", b"")
        return packed if text == entry.text else b""

    def _load(self, entries: Sequence[Entry], *, whole: bool) -> dict[int, bytes]:
        """The stored values, or only their first parts. A damaged one is left out."""
        if not entries:
            return {}
        most_bytes = self.embedder.dimensions + whole * _MOST_TOKENS_KEPT * self._token_bytes
        ids = json.dumps([entry.id for entry in entries])
        with self._database.reading() as db:
            rows = db.execute(_LOAD, [most_bytes, self.embedder.name, ids]).fetchall()
        sound_lengths = range(self.embedder.dimensions, most_bytes + 1, self._token_bytes)
        return {entry_id: packed for entry_id, packed in rows if len(packed) in sound_lengths}

    def clear(self) -> None:
        with self._lock:
            # Vectors stay packed, in a quarter of the memory that floats would take.
            row = [("id", np.int64), ("length", np.float32), ("vector", np.int8, self.embedder.dimensions)]
            self._rows = np.zeros(0, np.dtype(row, align=True))
            self._row_of: dict[int, int] = {}
        self._whole: dict[int, tuple[str, bytes]] = {}  # enough of the values for a small store, with their texts
        self._to_encode: dict[int, str] = {}
        self._to_save: dict[int, tuple[str, bytes]] = {}

    def update(self, ids: Sequence[int], live: Sequence[Entry]) -> None:
        has_room = len(self._whole) < SMALL_STORE
        stored = self._load(live, whole=has_room)
        self._remove(ids)
        self._add(stored)
        if has_room:
            self._whole.update((entry.id, (entry.text, stored[entry.id])) for entry in live if entry.id in stored)
        self._to_encode.update((entry.id, entry.text) for entry in live if entry.id not in self._row_of)

    def work(self) -> int:
        for _ in range(min(_ENCODED_AT_ONCE, len(self._to_encode))):
            entry_id, text = self._to_encode.popitem()
            packed = pack(self.embedder.encode(text))
            self._add({entry_id: packed})
            if len(self._whole) < SMALL_STORE:
                self._whole[entry_id] = (text, packed)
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
        dimensions = self.embedder.dimensions
        first_parts = b"".join(value[:dimensions] for value in packed.values())
        vectors = np.frombuffer(first_parts, np.int8).reshape(-1, dimensions)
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
                self._whole.pop(entry_id, None)
                if entry_id in self._row_of:
                    # The last row fills the gap.
                    row, last = self._row_of[entry_id], len(self._row_of) - 1
                    self._rows[row] = self._rows[last]
                    self._rows["vector"][last] = 0
                    self._row_of[int(self._rows["id"][row])] = row
                    del self._row_of[entry_id]


def pack(encoded: Encoded) -> bytes:
    """The value to store. Only directions matter, so no scale is kept."""
    vector = np.rint(encoded.vector * (127 / np.abs(encoded.vector).max())).astype(np.int8)
    strongest = np.argsort(-np.linalg.norm(encoded.tokens, axis=1))[:_MOST_TOKENS_KEPT]
    return bytes(vector) + bytes(np.packbits(encoded.tokens[strongest] > 0, axis=1))

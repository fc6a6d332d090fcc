"""The last decisions of all tabs and scripts, numbered so that none undoes another's by mistake."""

import threading
from collections import deque
from itertools import count
from typing import NamedTuple

from memproxy.http.errors import ProxyError
from memstore.store import Decision, Store

MAX_UNDO = 100


class Numbered(NamedTuple):
    number: int
    decision: Decision


class History:
    """Any thread may call."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._taken: deque[Numbered] = deque(maxlen=MAX_UNDO)
        self._numbers = count(1)
        self._lock = threading.Lock()

    @property
    def latest(self) -> Numbered | None:
        return next(reversed(self._taken.copy()), None)

    def add(self, decision: Decision) -> int:
        with self._lock:
            self._taken.append(Numbered(next(self._numbers), decision))
            return self._taken[-1].number

    def undo(self, number: int | None) -> list[int]:
        with self._lock:
            if (latest := self.latest) is None:
                raise ProxyError(409, "there is nothing to undo")
            if number not in (None, latest.number):
                raise ProxyError(409, "that is no longer the last decision: another was taken elsewhere")
            ids = self._store.undo(latest.decision)
            self._taken.pop()
            return ids

"""This module keeps the last decisions of all tabs and scripts, numbered so that none undoes another's."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from memproxy.http.errors import ProxyError

MAX_UNDO = 100

Undo = Callable[[], Sequence[int]]  # returns the ids of the entries that it put back


class Step(NamedTuple):
    number: int
    label: str  # such as "approved" or "kept both"
    ids: Sequence[int]
    undo: Undo


class History:
    """Any thread may call."""

    def __init__(self) -> None:
        self._steps: deque[Step] = deque(maxlen=MAX_UNDO)
        self._numbers = count(1)
        self._lock = threading.Lock()

    @property
    def latest(self) -> Step | None:
        return next(reversed(self._steps.copy()), None)

    def add(self, label: str, ids: Sequence[int], undo: Undo) -> int:
        with self._lock:
            step = Step(next(self._numbers), label, ids, undo)
            self._steps.append(step)
        return step.number

    def undo(self, number: int | None) -> Sequence[int]:
        with self._lock:
            latest = self.latest
            if latest is None:
                raise ProxyError(409, "there is nothing to undo")
            if number not in (None, latest.number):
                raise ProxyError(409, "that is no longer the last decision: another was taken elsewhere")
            ids = latest.undo()
            self._steps.pop()
        return ids

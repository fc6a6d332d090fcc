"""Follows what the model is doing and how fast it reads, for the size of a step and for the chat's panel."""

import time
from enum import StrEnum

from memcommon.client import Timings

_WEIGHT_OF_THE_PAST = 0.9


class Activity(StrEnum):
    IDLE = "idle"
    SAVING = "saving"
    RESTORING = "restoring"
    READING = "reading"
    WRITING = "writing"


class Progress:
    def __init__(self) -> None:
        self.activity = Activity.IDLE
        self._tokens_left: int | None = None
        self._since = 0.0
        self._tokens_read = 0.0
        self._seconds_read = 0.0

    @property
    def tokens_a_second(self) -> float | None:
        if not self._seconds_read:
            return None
        return self._tokens_read / self._seconds_read

    @property
    def tokens_left(self) -> int | None:
        """An estimate, since asking a busy server would hold up its work."""
        if self._tokens_left is None:
            return None
        read_since = (time.monotonic() - self._since) * (self.tokens_a_second or 0)
        return max(round(self._tokens_left - read_since), 0)

    def begin(self, activity: Activity, tokens_left: int | None = None) -> None:
        self.activity = activity
        self._tokens_left = tokens_left
        self._since = time.monotonic()

    def measure(self, timings: Timings) -> None:
        if timings.prompt_n > 0 and timings.prompt_ms > 0:
            self._tokens_read = self._tokens_read * _WEIGHT_OF_THE_PAST + timings.prompt_n
            self._seconds_read = self._seconds_read * _WEIGHT_OF_THE_PAST + timings.prompt_ms / 1000

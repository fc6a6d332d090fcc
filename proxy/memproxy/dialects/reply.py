"""Collects a model's reply from the bytes of a response, as they pass."""

import json
from abc import ABC, abstractmethod
from typing import Any

from memcommon.client import Timings

MAX_PENDING_BYTES = 16 * 2**20


class Reply(ABC):
    """Nothing that it is fed can make it raise: a response that it cannot follow is one that never finishes."""

    def __init__(self, *, streamed: bool) -> None:
        self.streamed = streamed
        self.size = 0  # bytes fed so far
        self.finish_reason = ""
        self.error = ""
        self.timings: Timings | None = None
        self.calls_tools = False
        self._saw_done = False
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._pending = bytearray()

    @property
    def text(self) -> str:
        return "".join(self._text)

    @property
    def reasoning(self) -> str:
        return "".join(self._reasoning)

    @property
    def has_begun(self) -> bool:
        return bool(self._text or self._reasoning or self.calls_tools)

    @property
    def complete(self) -> bool:
        """Whether the server said that this response is whole."""
        return bool(self.finish_reason or self._saw_done) and not self.error

    def feed(self, chunk: bytes) -> str:
        """Take the next bytes, and return the text that they complete."""
        self.size += len(chunk)
        known = len(self._text)
        self._pending += chunk
        if self.streamed and b"\n" in chunk:
            # Split as bytes: text would also break at U+2028, and a chunk may end inside a character.
            *lines, self._pending = self._pending.split(b"\n")
            for line in lines:
                self._take_line(line)
        if len(self._pending) > MAX_PENDING_BYTES:
            self._pending.clear()
        return "".join(self._text[known:])

    def end(self) -> None:
        rest, self._pending = self._pending, bytearray()
        if self.streamed:
            self._take_line(rest)
        else:
            self._take(rest)

    @abstractmethod
    def _read(self, event: dict[str, Any]) -> None:
        """Take in one event of a stream, or the whole body of a response that is not streamed."""

    def _add(self, text: Any = None, reasoning: Any = None) -> None:
        if text and isinstance(text, str):
            self._text.append(text)
        if reasoning and isinstance(reasoning, str):
            self._reasoning.append(reasoning)

    def _take_line(self, line: bytearray) -> None:
        if not line.startswith(b"data:"):
            return
        payload = line[5:].strip()
        if payload == b"[DONE]":
            self._saw_done = True
        else:
            self._take(payload)

    def _take(self, payload: bytearray) -> None:
        try:
            event = json.loads(payload.decode(errors="replace"))
            error = event.get("error")
            if error:
                self.error = str(error.get("message", error) if isinstance(error, dict) else error)
            self._read(event)
            figures = event.get("timings")
            if figures:
                self.timings = Timings._make([0 + (figures.get(name) or 0) for name in Timings._fields])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return

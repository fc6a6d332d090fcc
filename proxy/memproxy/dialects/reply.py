"""Collects a model's reply from the bytes of a response, as they pass."""

import json
from typing import Any

from memcommon.client import Timings

MAX_PENDING_BYTES = 16 * 2**20


class Reply:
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
            self._take(rest, "message")

    def _take_line(self, line: bytearray) -> None:
        if line.startswith(b"data:"):
            payload = line[5:].strip()
            if payload == b"[DONE]":
                self._saw_done = True
            else:
                self._take(payload, "delta")

    def _take(self, payload: bytearray, field: str) -> None:
        try:
            event = json.loads(payload.decode(errors="replace"))
            if error := event.get("error"):
                self.error = str(error.get("message", error) if isinstance(error, dict) else error)
            for choice in event.get("choices") or ():
                if not choice.get("index"):
                    self._take_choice(choice.get(field) or {}, choice.get("finish_reason"))
            if figures := event.get("timings"):
                self.timings = Timings._make([0 + (figures.get(name) or 0) for name in Timings._fields])
        except (ValueError, TypeError, AttributeError, RecursionError):
            return

    def _take_choice(self, message: dict[str, Any], finish_reason: Any) -> None:
        if isinstance(text := message.get("content"), str):
            self._text.append(text)
        if isinstance(reasoning := message.get("reasoning_content"), str):
            self._reasoning.append(reasoning)
        if message.get("tool_calls") or finish_reason == "tool_calls":
            self.calls_tools = True
        if finish_reason:
            self.finish_reason = str(finish_reason)

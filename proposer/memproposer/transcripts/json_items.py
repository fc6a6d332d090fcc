"""Reads JSON an item at a time, so that memory follows the largest conversation and not the whole export."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from memproposer.errors import BadTranscript

MAX_CONVERSATION_CHARS = 50_000_000
MAX_NESTING = 100
_BLOCK_CHARS = 2**20
_LONGEST_LITERAL = len(r"\ud83d\ude00")
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)  # a line break typed into a string is plain in meaning


def json_items(start: str, rest: TextIO) -> Iterator[Any]:
    """The items of a list, or the values themselves where they are not lists, as in JSON Lines."""
    window = _Window(start, rest)
    while first := window.peek():
        if first != "[":
            yield window.value()
            continue
        window.skip()
        while window.peek() != "]":
            yield window.value()
            if window.peek() == ",":
                window.skip()
        window.skip()


class _Window:
    def __init__(self, start: str, rest: TextIO) -> None:
        self._text, self._rest = start, rest
        self._position = self._lines_passed = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (match := _VISIBLE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = match.start()
        return match[0]

    def skip(self) -> None:
        self._position += 1

    def value(self) -> Any:
        too_deep = BadTranscript(f"its JSON nests deeper than the limit of {MAX_NESTING} levels")
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or len(self._text) - error.pos <= _LONGEST_LITERAL
                line = self._lines_passed + error.lineno
                if not (cut_off and self._read_more()):
                    raise BadTranscript(f"not valid JSON on line {line}: {error.msg.removesuffix(' at')}") from None
            except ValueError:
                raise BadTranscript("its JSON holds a number with too many digits") from None
            except RecursionError:
                raise too_deep from None
            else:
                if _nests_too_deep(value):
                    raise too_deep
                return value

    def _read_more(self) -> bool:
        held = len(self._text) - self._position
        if held >= MAX_CONVERSATION_CHARS:
            raise BadTranscript(f"a conversation is longer than the limit of {MAX_CONVERSATION_CHARS:,} characters")
        # Doubling keeps the time linear, although a value is parsed from its start after each read.
        more = self._rest.read(min(max(held, _BLOCK_CHARS), MAX_CONVERSATION_CHARS - held))
        self._lines_passed += self._text.count("\n", 0, self._position)
        self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)


def _nests_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        if not (level := [child for child in children if isinstance(child, (list, dict))]):
            return False
    return True

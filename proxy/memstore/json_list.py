"""Reads a JSON list item by item. Parsed at once, a file can take thirty times its size in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memstore.errors import BadInput

MAX_ITEM_CHARS = 1_000_000
MAX_NESTING = 32

_OPENING = re.compile(r"\s*\[\s*")
_SEPARATOR = re.compile(r"\s*(?:,\s*|(?=\]\s*\Z))")
_CLOSING = re.compile(r"\]\s*")
_decode_item = json.JSONDecoder().raw_decode


def items_of(text: str, name: str) -> Iterator[Any]:
    if not (opening := _OPENING.match(text)):
        problem = "is empty" if not text or text.isspace() else "is not a JSON list"
        raise BadInput(f'{name} {problem}: it should look like [{{"text": "I live in York"}}]')
    at, window = opening.end(), _Window(text, name)
    try:
        while not _CLOSING.fullmatch(text, at):
            item, at = window.item(at)
            if _nests_deeper(item, MAX_NESTING - 1):
                raise RecursionError
            if not (separator := _SEPARATOR.match(text, at)):
                raise json.JSONDecodeError("Expecting a comma, or a ] that ends the file", text, at)
            at = separator.end()
            yield item
    except RecursionError:
        raise BadInput(f"{name} nests deeper than the limit of {MAX_NESTING} levels") from None
    except ValueError as error:
        raise BadInput(f"{name} is not valid JSON: {error}") from None


class _Window:
    """The parser has no limit of its own, so it is shown only a part of the text."""

    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._start = 0
        self._part = text[: 2 * MAX_ITEM_CHARS]

    def item(self, at: int) -> tuple[Any, int]:
        """The item that starts there, and where it ends."""
        if at - self._start > MAX_ITEM_CHARS:
            self._start, self._part = at, self._text[at : at + 2 * MAX_ITEM_CHARS]
        try:
            item, end = _decode_item(self._part, at - self._start)
        except json.JSONDecodeError as error:
            # A string that never ends is reported at its start.
            reached = len(self._part) if error.msg.startswith("Unterminated") else error.pos
            self._check_length(self._start + reached - at)
            raise json.JSONDecodeError(error.msg, self._text, self._start + error.pos) from None
        self._check_length(self._start + end - at)
        return item, self._start + end

    def _check_length(self, length: int) -> None:
        if length >= MAX_ITEM_CHARS:
            raise BadInput(f"{self._name} has an item that reaches the limit of {MAX_ITEM_CHARS:,} characters")


def _nests_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, (list, dict)):
        return False
    children = value.values() if isinstance(value, dict) else value
    return not levels or any(_nests_deeper(child, levels - 1) for child in children if not isinstance(child, str))

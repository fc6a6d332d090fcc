"""Reads JSON an item at a time. Parsed at once, a file can take thirty times its size in memory."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from memcommon.nesting import nests_deeper

MAX_NESTING = 100
_LONGEST_LITERAL = len(r"\ud83d\ude00")
_VISIBLE = re.compile(r"\S")
_FIRST_KEY_OF_A_LIST = re.compile(r'\{\s{0,99}"(\w{1,99})"\s{0,99}:\s{0,99}(?=\[)')
_FIRST_KEY_CHARS = 500
_DECODER = json.JSONDecoder(strict=False)  # A line break typed into a string is plain in meaning.


class BadJson(Exception):
    """The message names the fault, in words that can follow the file's name and a colon."""


def json_items(pieces: Iterable[str], max_item_chars: int, wrappers: Collection[str] = ()) -> Iterator[Any]:
    """Yield the items of a list, or the values themselves where they are not lists, as in JSON Lines.

    An object that opens with a list under one of the keys in `wrappers` stands for that list.
    """
    reader = _Reader(iter(pieces), max_item_chars)
    while reader.peek():
        if reader.take_wrapper(wrappers):
            yield from reader.list_items()
            reader.skip_other_members()
        elif reader.peek() == "[":
            yield from reader.list_items()
        else:
            yield reader.value()


class _Reader:
    """The parser has no limit of its own, so it is shown only a window of the text."""

    def __init__(self, pieces: Iterator[str], max_item_chars: int) -> None:
        self._pieces = pieces
        self._max_item_chars = max_item_chars
        self._window = ""
        self._position = 0
        self._lines_passed = 0

    def peek(self) -> str:
        """Return the next character that is not white space, or "" at the end."""
        while True:
            visible = _VISIBLE.search(self._window, self._position)
            if visible:
                self._position = visible.start()
                return visible[0]
            self._position = len(self._window)
            if not self._read_more():
                return ""

    def list_items(self) -> Iterator[Any]:
        self._expect("[")
        while not self._take("]"):
            yield self.value()
            if self.peek() != "]":
                self._expect(",")

    def take_wrapper(self, keys: Collection[str]) -> bool:
        while self._chars_held() < _FIRST_KEY_CHARS and self._read_more():
            pass
        opening = _FIRST_KEY_OF_A_LIST.match(self._window, self._position)
        if opening is None or opening[1] not in keys:
            return False
        self._position = opening.end()
        return True

    def skip_other_members(self) -> None:
        while not self._take("}"):
            self._expect(",")
            self.value()
            self._expect(":")
            self.value()

    def value(self) -> Any:
        self.peek()
        too_deep = f"its JSON nests deeper than the limit of {MAX_NESTING} levels"
        try:
            value, end = self._parse()
        except ValueError:
            raise BadJson("its JSON holds a number with too many digits") from None
        except RecursionError:
            raise BadJson(too_deep) from None
        self._check_length(end - self._position)
        brackets = self._window.count("[", self._position, end) + self._window.count("{", self._position, end)
        if brackets > MAX_NESTING and nests_deeper(value, MAX_NESTING):
            raise BadJson(too_deep)
        self._position = end
        return value

    def _parse(self) -> tuple[Any, int]:
        """Return the next value and its end. Near the window's end, a fault or a number may be only cut off."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                is_cut_off = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (is_cut_off and self._widen()):
                    raise self._fault(error.msg.removesuffix(" at"), error.pos) from None
            else:
                if not (self._is_near_end(end) and self._widen()):
                    return value, end

    def _take(self, char: str) -> bool:
        if self.peek() != char:
            return False
        self._position += 1
        return True

    def _expect(self, char: str) -> None:
        if not self._take(char):
            raise self._fault(f"Expecting '{char}'", self._position)

    def _fault(self, cause: str, position: int) -> BadJson:
        line = self._lines_passed + self._window.count("\n", 0, position) + 1
        return BadJson(f"not valid JSON on line {line}: {cause}")

    def _is_near_end(self, position: int) -> bool:
        return len(self._window) - position <= _LONGEST_LITERAL

    def _chars_held(self) -> int:
        return len(self._window) - self._position

    def _check_length(self, chars: int) -> None:
        if chars > self._max_item_chars:
            raise BadJson(f"an item of its JSON is longer than the limit of {self._max_item_chars:,} characters")

    def _widen(self) -> bool:
        self._check_length(self._chars_held() - _LONGEST_LITERAL)
        return self._read_more()

    def _read_more(self) -> bool:
        # Doubling keeps the time linear, although a value is parsed from its start after each read.
        missing = min(self._chars_held(), self._max_item_chars - self._chars_held())
        more = []
        for piece in filter(None, self._pieces):
            more.append(piece)
            missing -= len(piece)
            if missing <= 0:
                break
        if not more:
            return False
        self._lines_passed += self._window.count("\n", 0, self._position)
        self._window = "".join([self._window[self._position :], *more])
        self._position = 0
        return True

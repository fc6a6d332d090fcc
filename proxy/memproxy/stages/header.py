"""Reads the tags with which a program says where it hooks in."""

import re
from itertools import islice
from typing import NamedTuple

BEFORE_MODEL = "before-model"
AFTER_REPLY = "after-reply"
EACH_WORD = "each-word"
HEADER_LINES = 80
DEFAULT_ORDER = 50
WHOLE_NUMBER = re.compile(r"[+-]?\d{1,9}")

# Only punctuation may come before a tag. That admits every comment style, and leaves out prose that mentions one.
_TAG = re.compile(r"[^\w@]*@(hook|order|version|needs)[\s:=]+(\S+)", re.IGNORECASE)
_COMMENT_END = re.compile(r"""(?:\*/|-->|["']+)$""")


class Header(NamedTuple):
    hook: str
    order: int
    version: str
    needs: tuple[str, ...]
    warnings: tuple[str, ...]


class NotAStage(Exception):
    """The message says why the program is not hooked in."""


def parse_header(source: str) -> Header:
    """Of a repeated tag other than @needs, the first counts."""
    tags: dict[str, list[str]] = {"hook": [], "order": [], "version": [], "needs": []}
    for line in islice(re.split(r"\r\n?|\n", source), HEADER_LINES):
        if tag := _TAG.match(line):
            tags[tag[1].lower()].append(_COMMENT_END.sub("", tag[2]).lstrip("\"'"))

    order = next(iter(tags["order"]), str(DEFAULT_ORDER))
    readable = WHOLE_NUMBER.fullmatch(order)
    return Header(
        hook=_hook(tags["hook"]),
        order=int(order) if readable else DEFAULT_ORDER,
        version=next(iter(tags["version"]), ""),
        needs=tuple(dict.fromkeys(tags["needs"])),
        warnings=() if readable else (f"has @order {order}, which is not a whole number: using {DEFAULT_ORDER}",),
    )


def _hook(values: list[str]) -> str:
    if not values:
        raise NotAStage(f"no @hook line in its first {HEADER_LINES} lines")
    for hook in map(str.lower, values):
        if hook == EACH_WORD:
            raise NotAStage(f"@hook {EACH_WORD} is not runnable yet")
        if hook in (BEFORE_MODEL, AFTER_REPLY):
            return hook
    raise NotAStage(f"@hook {values[0]} is neither {BEFORE_MODEL} nor {AFTER_REPLY}")

"""Finds the suggestions in a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

import json_repair

from memcommon.client import Answer
from memproposer.chunks import Chunk
from memproposer.errors import BadReply
from memproposer.verdicts import Suggestion, suggestions_from

_THINKING = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
_JSON_START = re.compile(r"""\[\s*[{\]]|\{\s*(?:["'}]|\w+\s*:)""")
_DECODER = json.JSONDecoder(strict=False)


def suggestions_in(answer: Answer, chunk: Chunk) -> list[Suggestion]:
    """Whichever question was asked, the answer may be a list of quotes and texts."""
    if answer.finish_reason == "length":
        raise BadReply("the reply was cut off at the token limit (a smaller --chunk-chars may help)")
    text = answer.text
    if not text.startswith(("[", "{")):  # in an enforced reply, these tags can only be part of a quote
        # Some templates open the block themselves, so that the reply holds only its end.
        text = _THINKING.sub("", text).rpartition("</think>")[2]
    try:
        values = list(_json_values(text))
    except (ValueError, RecursionError):
        values = []

    suggestions: list[Suggestion] = []
    is_usable = False
    for value in values:
        items = _as_list(value)
        if items is not None:
            suggestions += map(Suggestion, items)
            is_usable = True
        elif chunk.statements and isinstance(value, dict):
            suggestions += suggestions_from(value, chunk)
            is_usable = True
    if not is_usable:
        raise BadReply("the reply holds no usable JSON")
    return suggestions


def _json_values(text: str) -> Iterator[Any]:
    position = 0
    while True:
        start = _JSON_START.search(text, position)
        if not start:
            return
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError:
            position = max(text.rfind("]"), text.rfind("}")) + 1
            broken = text[start.start() : position]
            # The repair is for slips such as a trailing comma. It would also complete a reply that broke off.
            rest = text[start.start() :]
            is_closed = rest.count("[") == broken.count("]") and rest.count("{") == broken.count("}")
            if not (broken and is_closed):
                raise
            value = json_repair.loads(broken)
        yield value


def _as_list(value: Any) -> list[Any] | None:
    match value:
        case [*items] if not items or any(isinstance(item, dict) for item in items):
            return items
        case {"quote": _} | {"text": _}:
            return [value]
        case {**wrapper} if wrapper:
            found = [_as_list(inner) for inner in wrapper.values() if isinstance(inner, list)]
            return max((items for items in found if items is not None), key=len, default=None)
        case {}:
            return []
    return None

"""Markdown and text transcripts, in which a marker at the start of a line says who speaks."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from memproposer.errors import BadTranscript
from memproposer.transcripts.conversation import Conversation, LeftOut
from memproposer.transcripts.fences import fenced_blocks
from memproposer.transcripts.prose import without_noise

_OPERATORS = ("human", "user", "you", "me", "prompt")
_ASSISTANTS = ("claude", "assistant", "chatgpt", "response", "qwen", "llama", "gemini", "copilot", "ai", "bot")
# As in "Human:", "**You:**", "[10:02] User:", "ChatGPT said:", "### USER" and "# Claude — 26 October".
_MARKER = re.compile(
    rf"""[ \t]{{0,3}}(?:\[\d[^]]{{3,30}}\][ ])?(?P<heading>\#{{1,6}}[ \t]+)?(?P<bold>\*\*)?
    (?P<name>{"|".join(_OPERATORS + _ASSISTANTS)})(?:[ ]said)?(?:[ ]\(\d[^)]{{3,30}}\))?(?:\*\*)?
    (?:[ ]?[:：](?(bold)(?:\*\*)?) | (?(heading)(?:[ ][—–][ ].*|[ ]-[ ]\d.*|\s*)$|(?(bold)\s*$|(?!))))""",
    re.IGNORECASE | re.VERBOSE,
)
_ADVICE = "give --operator-marker and --assistant-marker"


class Markers(NamedTuple):
    operator: re.Pattern[str]
    assistant: re.Pattern[str]


class _Start(NamedTuple):
    """Where a turn's text starts."""

    line: int
    column: int
    by_operator: bool


class _Speaker(NamedTuple):
    style: tuple[str, bool]  # the heading's level and whether it is bold, which the two markers of a pair share
    name: str


def read_marked(text: str, source: str, identity: str, markers: Markers | None) -> Conversation:
    lines = without_noise(text).split("\n")
    fenced = {index for first, last in fenced_blocks(lines) for index in range(first + 1, (last or first) + 1)}
    outside = [(index, line) for index, line in enumerate(lines) if index not in fenced and line]
    starts = _given(outside, markers) if markers else _detected(outside)
    if not starts:
        return Conversation(source, identity, [text], unmarked=bool(text.strip()))
    ends = [start.line for start in starts[1:]] + [len(lines)]
    turns = [
        "\n".join(lines[start.line : end])[start.column :].lstrip(" \t")
        for start, end in zip(starts, ends, strict=True)
        if start.by_operator
    ]
    conversation = Conversation(source, identity, turns)
    conversation.left_out[LeftOut.OTHERS] = len(text) - sum(map(len, turns))
    return conversation


def _given(lines: list[tuple[int, str]], markers: Markers) -> list[_Start]:
    starts = []
    for index, line in lines:
        if match := markers.operator.search(line) or markers.assistant.search(line):
            starts.append(_Start(index, match.end(), match.re is markers.operator))
    for option, pattern, by_operator in (("operator", markers.operator, True), ("assistant", markers.assistant, False)):
        if lines and not any(start.by_operator == by_operator for start in starts):
            raise BadTranscript(f"--{option}-marker '{pattern.pattern}' matches no line")
    return starts


def _detected(lines: list[tuple[int, str]]) -> list[_Start]:
    """The turns by the file's one pair of markers. Any other marker is text that somebody typed or pasted."""
    found: defaultdict[_Speaker, list[_Start]] = defaultdict(list)
    for index, line in lines:
        if match := _MARKER.match(line):
            name, style = match["name"].lower(), ((match["heading"] or "").strip(), bool(match["bold"]))
            found[_Speaker(style, name)].append(_Start(index, match.end(), name in _OPERATORS))
    assistants = [speaker for speaker in found if speaker.name in _ASSISTANTS]
    readings = []
    for assistant in assistants:
        partners = [speaker for name in _OPERATORS if (speaker := _Speaker(assistant.style, name)) in found]
        if starts := max((sorted(found[one] + found[assistant]) for one in partners), key=_exchanges, default=None):
            # A pair that starts later is inside a turn of the first, unless the first is only the file's header.
            is_header = assistant.style == ("", True) and len(starts) == 2 and starts[1].line == starts[0].line + 1
            readings.append((is_header, starts[0].line, -_exchanges(starts), starts))
    if readings:
        return min(readings)[-1]
    for assistant in assistants:
        if assistant.name in ("claude", "assistant", "chatgpt") and not assistant.style[0]:
            number = found[assistant][0].line + 1
            raise BadTranscript(f"line {number} starts a turn of the assistant, but yours cannot be told: {_ADVICE}")
    return []


def _exchanges(starts: list[_Start]) -> int:
    return sum(turn.by_operator and not following.by_operator for turn, following in pairwise(starts))

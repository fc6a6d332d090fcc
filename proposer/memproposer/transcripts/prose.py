"""Finds the operator's own words in a turn: what is left without code, pasted output and quotations."""

import re
import unicodedata
from collections import Counter
from itertools import groupby

from memcommon.text import normalize
from memproposer.transcripts.conversation import LeftOut
from memproposer.transcripts.fences import fenced_blocks

MIN_QUOTE_CHARS = 8
_MIN_PASTED_LINES = 3

_NOISE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff\u200b]|\\(data:[\\w/+.-]{1,99};base64,[\\w+/=]*\\)")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FENCE = re.compile("`{3,}|~{3,}")
_OPEN_FENCE = re.compile(r"(?:`{3,}|~{3,})(?:[\w+#-]+$)?", re.ASCII)
_RULE = re.compile(r"[-*_=]{3,}")
_MACHINE_LINE = re.compile(
    r"""
    # Stack traces and compilers' messages
      ^\s*(?:Traceback\ \(|File\ ".*",\ line\ \d|at\ [\w.$<>]+\ ?\(|[\^~]+$)
    | ^\s*(?:[\w.]+(?:Error|Exception)(?::|$)|[\w/.-]+\.[a-z]+:\d+(?::\d+)?:\ )
    # Logs: a time, then a level or a program's tag
    | ^(?:\W{0,2}\d{2,4}[-/:.]\d\d|\w{3}\ [\ \d]\d\ \d\d:).{0,60}
      (?:\b(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\[\d+\]:|\[(?:error|warn|info)\]|\ kernel:)
    # Shell prompts
    | ^\s*(?:\$\ [^\s\d]|>>>\ |\w+@[\w.-]+:\S*[$\#]\ )
    # Code, markup and JSON
    | ^\s*(?:(?:def|class|if|elif|for|while|with)\b.*[(\[=].*:$|(?:from\ \S+\ )?import\ [\w.]+(?:$|,|\ as))
    | ^\s*(?:[\w.\[\]]+\ ?[-+]?=\ ?(?:\S+$|[\w.]+\()|[\w.]+\(.*\)$|</?\w+[^<>]*>$|"[\w-]+":\ )
    | ^(?:\ {4}|\t)(?![-*+•]\ |\d+[.)]\ )(?:.*(?:[={}]|\w\()|\s*(?:return|raise|pass|break|continue)\b)
    | [{}]$ | (?:=|\w\(|\breturn\b).*[)\]'"\d];$
    """,
    re.VERBOSE | re.ASCII,
)
_PLAIN_PAIR = re.compile(r"\w+ = \w+")  # people list facts that way too
_FIRST_PERSON = re.compile(r"\b(?:I['’ ]|(?i:my|we|our) )")


def is_quotable(text: str) -> bool:
    """A Chinese, Japanese or Korean character counts as two: five of them can be a whole fact."""
    start = text[:MIN_QUOTE_CHARS]
    return len(start) + sum(unicodedata.east_asian_width(char) == "W" for char in start) >= MIN_QUOTE_CHARS


def without_noise(text: str) -> str:
    """Return the text without terminal colours, control characters and embedded images."""
    return _NOISE.sub("", text)


def own_paragraphs(turn: str, left_out: Counter[LeftOut]) -> list[str]:
    """Return the turn's paragraphs, with spacing made plain. What is dropped is counted in `left_out`."""
    turn = normalize(_HALF_CHARACTER.sub("\ufffd", without_noise(turn)))
    lines = [line.rstrip() for line in turn.splitlines()]
    for drop in (_drop_fenced, _drop_quoted, _drop_pasted):
        drop(lines, left_out)
    lines = ["" if _RULE.fullmatch(line) else " ".join(line.split()) for line in lines]
    paragraphs = ["\n".join(group) for filled, group in groupby(lines, key=bool) if filled]
    text = "\n".join(paragraphs)
    if not is_quotable(text):
        left_out[LeftOut.SHORT] += len(text)
        return []
    return paragraphs


def _drop_fenced(lines: list[str], left_out: Counter[LeftOut]) -> None:
    for first, last in list(fenced_blocks(lines)):
        if last is None:  # with no end to go by, what follows is left to the test for pasted text
            lines[first] = _OPEN_FENCE.sub("", lines[first])
            continue
        before, after = _FENCE.split(lines[first])[0], _FENCE.split(lines[last])[-1]
        left_out[LeftOut.CODE] += _blank(lines, range(first, last + 1)) - len(before + after)
        lines[first], lines[last] = before, after


def _drop_quoted(lines: list[str], left_out: Counter[LeftOut]) -> None:
    quoted = [index for index, line in enumerate(lines) if line == ">" or line.startswith(("> ", ">>[!", ">> "))]
    if len(quoted) < sum(bool(line) and not _RULE.fullmatch(line) for line in lines):
        left_out[LeftOut.QUOTED] += _blank(lines, quoted)
    elif quoted:  # some exporters set each whole turn as a quotation
        lines[:] = [line.removeprefix(">").removeprefix(" ") for line in lines]
        _drop_fenced(lines, left_out)
        inner = [index for index, line in enumerate(lines) if line.startswith(("> ", ">[!"))]
        left_out[LeftOut.QUOTED] += _blank(lines, inner)


def _drop_pasted(lines: list[str], left_out: Counter[LeftOut]) -> None:
    """Reading a log costs minutes and skipping a fact loses it, so only a run of unmistakable lines goes."""
    filled = [index for index, line in enumerate(lines) if line]
    if len(filled) < _MIN_PASTED_LINES:
        return
    for is_pasted, group in groupby(filled, key=lambda index: _is_machine_line(lines[index])):
        run = list(group)
        if not is_pasted or len(run) < _MIN_PASTED_LINES:
            continue
        if not all(_PLAIN_PAIR.fullmatch(lines[index]) for index in run):
            left_out[LeftOut.PASTED] += _blank(lines, run)


def _is_machine_line(line: str) -> bool:
    ends = line if len(line) <= 300 else line[:200] + line[-100:]  # bounds the pattern's backtracking
    return bool(_MACHINE_LINE.search(ends)) and not _FIRST_PERSON.search(line)


def _blank(lines: list[str], indexes: range | list[int]) -> int:
    chars = sum(len(lines[index]) + 1 for index in indexes)
    for index in indexes:
        lines[index] = ""
    return chars

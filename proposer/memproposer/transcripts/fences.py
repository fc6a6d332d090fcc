"""Finds Markdown code fences, as exports write them and as people type them."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain

# Backticks also count after words, as in "Human: ```python" and "it fails: ```". "~~~^^^" is a traceback's.
_OPENER = re.compile(r"\s*+(?:(`{3,}+)[^`]*+|(~{3,}+)[^~^]*+)|[^`]*+(?<=[\s:])(`{3,}+)[\w+#-]*+\s*+")


def fenced_blocks(lines: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    """Yield the index of each block's first and last line. The last is None where the fence is never closed."""
    candidates = [index for index, line in enumerate(lines) if "```" in line or "~~~" in line]
    never_closed: set[str] = set()  # so that the rest of the text is not searched for one fence twice
    position = 0
    while position < len(candidates):
        first = candidates[position]
        position += 1
        fence = _opened_by(lines[first])
        if not fence:
            continue
        last = None
        if fence not in never_closed:
            for later in range(position, len(candidates)):
                line = lines[candidates[later]].strip()
                if line.endswith(fence) or (fence + " " in line and line.count(fence) == 1):
                    last, position = candidates[later], later + 1
                    break
                if _opened_by(line) == fence:
                    break  # another block opens, so this one was cut off, as in a reply that was stopped
            else:
                never_closed.add(fence)
        yield first, last


def blocks_between_turns(lines: Sequence[str], markers: Sequence[int]) -> list[tuple[int, int]]:
    """Return the closed blocks of a whole chat, given the sorted indexes of the lines that look like markers.

    A fence that one speaker left open pairs with the next speaker's, and shifts every later pair until a bare fence
    is left over. That shift is undone, or the turns within would be given to the wrong speaker.
    """
    blocks: list[tuple[int, int]] = []
    suspect = None  # the position in `blocks` from which the pairs may be shifted
    for first, last in fenced_blocks(lines):
        if lines[first].strip().strip("`~"):
            suspect = None  # a closing fence names no language, so this one really opens
        if last is not None:
            if suspect is None and bisect(markers, first) < bisect(markers, last - 1):
                suspect = len(blocks)
            blocks.append((first, last))
        elif suspect is not None:
            fences = [*chain.from_iterable(blocks[suspect:]), first]
            blocks[suspect:] = zip(fences[1::2], fences[2::2], strict=True)
            suspect = None
    return blocks


def _opened_by(line: str) -> str | None:
    opener = _OPENER.fullmatch(line)
    return opener and (opener[1] or opener[2] or opener[3])

"""Finds Markdown code fences, as exports write them and as people type them."""

import re
from collections.abc import Iterator, Sequence

# Backticks also count after words, as in "Human: ```python" and "it fails: ```".
_OPENER = re.compile(r"\s*(?:(`{3,})[^`]*|(~{3,})[^~]*)|[^`]*[\s:](`{3,})[\w+#-]*\s*")


def fenced_blocks(lines: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    """The index of each block's first and last line. The last is None where the fence is never closed."""
    candidates = [index for index, line in enumerate(lines) if "```" in line or "~~~" in line]
    never_closed: set[str] = set()  # so that the rest of the text is not searched for one fence twice
    position = 0
    while position < len(candidates):
        first = candidates[position]
        position += 1
        if not (fence := _opened_by(lines[first])):
            continue
        last = None
        if fence not in never_closed:
            for later in range(position, len(candidates)):
                line = lines[candidates[later]].strip()
                if line.endswith(fence) or line.startswith(fence + " "):
                    last, position = candidates[later], later + 1
                    break
                if _opened_by(line) == fence:
                    break  # another block opens, so this one was cut off, as in a reply that was stopped
            else:
                never_closed.add(fence)
        yield first, last


def _opened_by(line: str) -> str | None:
    opener = _OPENER.fullmatch(line)
    return (opener[1] or opener[2] or opener[3]) if opener else None

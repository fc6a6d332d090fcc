"""Cuts text into sentences."""

import re
from collections.abc import Iterator

_SENTENCE_END = re.compile(r"""[.!?…।؟]["'”’)\]]{0,3}[ \n]|[。！？]\s?|\n""")
_ABBREVIATED = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|approx|Mrs?|Ms|Dr|Prof|St|[A-Z])|(?:^|\n)\d{1,2})\. $")
_LIST_ITEM = re.compile(r"[-*+•#|]|\d{1,3}[.)] ")
_WRAPPED_LINE_CHARS = 50


def split_sentences(text: str) -> Iterator[str]:
    """Yield pieces that add up to the text again.

    The proposer's state holds hashes of these pieces, so a change here makes it read some text again.
    """
    start = 0
    for match in _SENTENCE_END.finditer(text):
        end = match.end()
        if match[0] == "\n" and _is_wrapped(text, end):
            continue
        if match[0] == ". " and _ABBREVIATED.search(text, max(0, end - 8), end):
            continue
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _is_wrapped(text: str, next_line: int) -> bool:
    """Say whether the line before ends only because an editor's margin was reached."""
    if next_line <= _WRAPPED_LINE_CHARS or _LIST_ITEM.match(text, next_line):
        return False
    return "\n" not in text[next_line - _WRAPPED_LINE_CHARS : next_line - 1]

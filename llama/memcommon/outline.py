"""Reads the layout of notes: headings, lists, tables and wrapped sentences.

A Markdown parser would join the lines of a plain list into one paragraph, so the lines are read one by one.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from memcommon.wrapping import blank_wrapping

SPEAKS_OF_THE_OPERATOR = re.compile(
    r"(?:I|my|we|our|(?:the )?user|ich|meine?|wir|je|j|mon|ma|mes|yo|mis?|я|мо[йяи]|у меня)\b|[我私]", re.IGNORECASE
)

_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BOLD_LINE = re.compile(r"(\*\*|__|\*|_)(?!\s)([^*_]{1,80})\1:?")
_BULLET = re.compile(r"(?:[-*+–—]\s+|[•◦▪‣·]\s*)?(?:(?P<number>\d{1,6})(?P<mark>[.)])\s+)?(?:\[[ xX]\]\s+)?")
_NO_TEXT = re.compile(r"(?:```|~~~)[\w+-]*|[-*+=_#•–—§>\s]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)\*\*")
_MARKUP = re.compile(r"^\s*§\s*$|^> |^_.*_$|:\*\*|\*\*:|\]\(")  # which a typed list does not have
_SENTENCE_END = re.compile(r"""[.!?:;。！？]["'”’)]?$""")
_DANGLING = re.compile(r"(?:,|\b(?:an?|the|and|or|but|of|to|in|at|for|from|with|my|our|is|am|are|not|that|because))$")
_NARROWEST_MARGIN = 40
_LONGEST_TITLE_WORDS = 4

# Depths, from the outside in. Headings take 1 to 6.
_BOLD_DEPTH = 7
_LEAD_IN_DEPTH = 8
_TEXT_DEPTH = 9
_DEEPEST_INDENT = 24


class Shape(Enum):
    FACT = auto()
    HEADING = auto()
    FACT_WITH_DETAILS = auto()  # a fact that also heads the list below it


@dataclass(slots=True)
class Block:
    text: str
    line: int
    depth: int
    shape: Shape = Shape.FACT
    is_item: bool = False  # It has a bullet or a number.
    is_wrapped: bool = False
    starts_paragraph: bool = False
    last_line_reached: int = sys.maxsize  # by a heading
    columns: tuple[str, ...] = ()  # of a table's row
    cells: tuple[str, ...] = ()


class Outline(NamedTuple):
    blocks: list[Block]
    is_plain: bool  # The text is a list with a fact a line, and at most headings between them.


def read_outline(text: str) -> Outline:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    had_wrapping = blank_wrapping(lines)
    blocks = list(_unwrapped(_blocks(lines)))
    _mark_lead_ins(blocks)
    has_markup = any(map(_MARKUP.search, lines))
    return Outline(blocks, not (had_wrapping or has_markup or any(block.columns for block in blocks)))


def _blocks(lines: list[str]) -> Iterator[Block]:
    counted = _lines_in_numbered_lists(lines)
    columns: tuple[str, ...] = ()
    starts_paragraph = True
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        text = line.strip().removeprefix("> ")
        if "|" not in text:
            columns = ()
        if _NO_TEXT.fullmatch(text) or _TABLE_RULE.fullmatch(text):
            starts_paragraph = True
            continue
        if "|" in text and _TABLE_RULE.fullmatch(following):
            columns = _cells(text)
        elif columns:
            yield Block(text, index, _TEXT_DEPTH, columns=columns, cells=_cells(text))
        else:
            block = _heading(text, index, following if starts_paragraph else "") or _text(line, index, counted)
            block.starts_paragraph = starts_paragraph
            yield block
        starts_paragraph = False


def _heading(text: str, index: int, following: str) -> Block | None:
    heading = _HEADING.match(text)
    if heading:
        return Block(_without_bold(heading[2].rstrip("# ")), index, len(heading[1]), Shape.HEADING)
    bold = _BOLD_LINE.fullmatch(text)
    if bold and _is_title(bold[2]):
        return Block(bold[2], index, _BOLD_DEPTH - (len(bold[1]) == 2), Shape.HEADING)
    if following.startswith(("===", "---")) and text[0].isalpha() and _is_title(text):
        return Block(text, index, 1 if following[0] == "=" else 2, Shape.HEADING)
    return None


def _text(line: str, index: int, counted: set[int]) -> Block:
    text = line.strip().removeprefix("> ")
    bullet = _BULLET.match(text)
    assert bullet
    start = bullet.end()
    if bullet["number"] and index not in counted:
        start = bullet.start("number")
    indent = line[: len(line) - len(line.lstrip())][:_DEEPEST_INDENT].expandtabs(4)
    return Block(_without_bold(text[start:]), index, _TEXT_DEPTH + len(indent) // 2, is_item=start > 0)


def _lines_in_numbered_lists(lines: list[str]) -> set[int]:
    """A number alone may belong to the fact, as in "3. Mai ist mein Geburtstag"."""
    counted = set()
    last_line_of: dict[int, int] = {}
    for index, line in enumerate(lines):
        text = line.lstrip()
        bullet = _BULLET.match(text) if text[:1].isdigit() else None
        if not bullet or not bullet["number"]:
            continue
        number = int(bullet["number"])
        before = last_line_of.get(max(number - 1, 1))  # Markdown lets every item be "1."
        if before is not None:
            counted |= {before, index}
        fact = text[bullet.end() :]
        if bullet["mark"] == ")" or fact.startswith("[") or SPEAKS_OF_THE_OPERATOR.match(fact):
            counted.add(index)
        last_line_of[number] = index
    return counted


def _unwrapped(blocks: Iterator[Block]) -> Iterator[Block]:
    """Join the lines of each sentence that an editor has wrapped."""
    run: list[Block] = []
    for block in blocks:
        if run and not _continues(run[0], run[-1].text, block):
            yield _joined(run)
            run = []
        run.append(block)
    if run:
        yield _joined(run)


def _joined(run: list[Block]) -> Block:
    first = run[0]
    if len(run) > 1:
        first.text = " ".join(block.text for block in run)
        first.is_wrapped = True
    return first


def _continues(first: Block, previous: str, block: Block) -> bool:
    if block.is_item or block.starts_paragraph or block.columns or first.columns:
        return False
    if Shape.HEADING in (first.shape, block.shape):
        return False
    if first.is_item and block.depth > first.depth:
        return True
    if len(previous) < _NARROWEST_MARGIN or _SENTENCE_END.search(previous[-2:]):
        return False
    first_word = block.text.partition(" ")[0]
    if first_word.islower() and first_word != "i" and not first.text[:1].islower():
        return True
    ends_a_sentence = bool(_SENTENCE_END.search(block.text[-2:]))
    if SPEAKS_OF_THE_OPERATOR.match(block.text) and not ends_a_sentence:
        return False  # The line before may end in "that I am allergic to".
    return bool(_DANGLING.search(previous[-10:])) or (". " in previous and ends_a_sentence)


def _mark_lead_ins(blocks: list[Block]) -> None:
    """Find the lines that head others without being Markdown headings: "Allergies:", or an item with sub-items."""
    open_lead_in = None
    for block, following in pairwise(blocks):
        if open_lead_in and _ends_a_list(block, following):
            open_lead_in.last_line_reached = block.line
            open_lead_in = None
        if block.shape is Shape.HEADING or block.columns or following.shape is Shape.HEADING:
            continue
        has_colon = block.text.endswith((":", "："))
        if following.depth > block.depth:
            block.shape = Shape.HEADING if has_colon or _is_title(block.text) else Shape.FACT_WITH_DETAILS
        elif not block.is_item and (has_colon or (following.is_item and _is_title(block.text))):
            block.shape = Shape.HEADING
            block.depth = _LEAD_IN_DEPTH
            open_lead_in = block


def _ends_a_list(block: Block, following: Block) -> bool:
    return not following.is_item and (block.is_item or following.starts_paragraph)


def _is_title(text: str) -> bool:
    """Say whether the text names a subject, as "My sister Orla" does, and states nothing."""
    words = text.split(maxsplit=_LONGEST_TITLE_WORDS)
    if not 0 < len(words) <= _LONGEST_TITLE_WORDS or len(text) > _NARROWEST_MARGIN or text.endswith((".", "。", "!")):
        return False
    if SPEAKS_OF_THE_OPERATOR.match(text) and words[0].lower() not in ("my", "our"):
        return words[0].lower() == "user" and len(words) <= 2
    return ": " not in text and {"is", "are", "has", "have"}.isdisjoint(word.lower() for word in words)


def _cells(row: str) -> tuple[str, ...]:
    cells = _CELL_BORDER.split(row.removeprefix("|").removesuffix("|"))
    return tuple(_without_bold(cell.strip().replace("\\|", "|")) for cell in cells)


def _without_bold(text: str) -> str:
    return _BOLD.sub(r"\1", text) if "**" in text else text

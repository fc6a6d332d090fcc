"""Splits a list of facts, or Markdown notes, into facts that can each be understood alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from memcommon.file_dates import date_in
from memcommon.outline import SPEAKS_OF_THE_OPERATOR, Block, Shape, read_outline

_LONG_PARAGRAPH_CHARS = 200
_LONGEST_HEADING_CHARS = 200
_MOST_HEADINGS = 3

# A heading made of these words alone says nothing that its facts need.
_GENERAL_HEADING = re.compile(
    r"""(?:(?:about|me|my|myself|the|you|your|user|users|saved|stored|long|term|personal|general|other|misc|key|basic
      |important|memory|memories|facts?|notes?|profile|context|details|info|information|things|to|remember|know
      |and|md|brief|history|background|top|of|mind)\b\W*)*""",
    re.IGNORECASE | re.VERBOSE,
)
_DATED = re.compile(r"\[(?P<date>[^][]{0,20}\d{4}[^][]{0,20}|(?:date )?unknown(?: date)?|no date)\][\s.:–—-]*", re.I)
_DATE_ALONE = re.compile(r"(?:\w+,? )?(?:[\d./-]{8,10}|\w{1,9}\.? \w{1,9},? \d{4})")
_UNFILLED = re.compile(r"[^:]{1,60}:\s*(?:[_*]\(.*\)[_*]|\(optional\)|TBD|TODO|N/A|-|)", re.IGNORECASE)
_SENTENCE_GAP = re.compile(
    r"""(?<=[.!?]) (?<!\b\w\.) (?<!\b[A-Z][a-z]\.) (?<!Mrs\.) (?<!Prof\.) [ ] (?=[A-ZÀ-ÞА-Я])  # not after "Dr."
      | (?<=[。！？]) (?=.)""",
    re.VERBOSE,
)
_PRONOUN = re.compile(r"\b(?:he|him|his|she|her|they|them|their|it|its|there)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|But|However|Both)\b")


class Note(NamedTuple):
    text: str
    line: int  # counted from 1
    said_on: date | None
    as_written: bool  # It is one line of a plain list, and nothing had to be interpreted.


def read_notes(text: str) -> Iterator[Note]:
    outline = read_outline(text)
    headings: list[Block] = []
    for block in outline.blocks:
        while headings and not _reaches(headings[-1], block):
            headings.pop()
        if block.shape is not Shape.HEADING:
            yield from _notes_of(block, headings, outline.is_plain)
        if block.shape is not Shape.FACT:
            headings.append(block)


def claude_summaries(item: Any) -> list[str] | None:
    """Return the Markdown texts in an item of Claude's memories.json, or None if the item is something else."""
    if not isinstance(item, dict) or "conversations_memory" not in item:
        return None
    projects = item.get("project_memories")
    texts = [item["conversations_memory"]]
    if isinstance(projects, dict):
        texts += projects.values()
    return [text for text in texts if isinstance(text, str)]


def row_as_fact(header: Sequence[str], cells: Sequence[str]) -> str:
    """Write a table's row so that each value keeps its column's name."""
    if len(cells) == 2 and header[-1].lower() == "value":
        return ": ".join(cells)
    return "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in zip(header, cells, strict=False) if cell)


def _reaches(heading: Block, block: Block) -> bool:
    return block.depth > heading.depth and block.line <= heading.last_line_reached


def _notes_of(block: Block, headings: list[Block], is_plain: bool) -> Iterator[Note]:
    text = block.text
    if block.columns:
        text = row_as_fact(block.columns, block.cells)
    said_on, subjects = _context(headings)
    dated = _DATED.match(text)
    if dated:
        said_on = date_in(dated["date"]) or said_on
        text = text[dated.end() :]
    if not text or _UNFILLED.fullmatch(text):
        return
    is_single_line = is_plain and not block.is_wrapped and not text.endswith(("?", "？"))
    is_prose = not is_single_line and not block.columns and len(text) > _LONG_PARAGRAPH_CHARS
    for fact in _statements(text) if is_prose else [text]:
        if subjects and not _stands_alone(fact):
            fact = ": ".join([*subjects[-_MOST_HEADINGS:], fact])
        yield Note(fact, block.line + 1, said_on, is_single_line and fact == block.text)


def _stands_alone(fact: str) -> bool:
    """Below the heading "Orla", "I live in York" does, whereas "I call her daily" and "My sister" do not."""
    is_whole = not fact.lower().startswith(("my ", "our ")) or fact.count(" ") > 2
    return bool(SPEAKS_OF_THE_OPERATOR.match(fact)) and is_whole and not _PRONOUN.search(fact)


def _context(headings: Iterable[Block]) -> tuple[date | None, list[str]]:
    """Return the date that the headings give, and those of them that say what a fact is about."""
    said_on = None
    subjects = []
    for heading in headings:
        title = heading.text[:_LONGEST_HEADING_CHARS].rstrip(":： ")
        if _DATE_ALONE.fullmatch(title) and date_in(title):
            said_on = date_in(title)
        elif not _GENERAL_HEADING.fullmatch(title):
            subjects.append(title)
    return said_on, subjects


def _statements(paragraph: str) -> Iterator[str]:
    """A sentence that refers back stays with the one before it."""
    held = ""
    for sentence in _SENTENCE_GAP.split(paragraph):
        if held and _REFERS_BACK.match(sentence) and len(held) < 2 * _LONG_PARAGRAPH_CHARS:
            held += " " + sentence
            continue
        if held:
            yield held
        held = sentence
    yield held

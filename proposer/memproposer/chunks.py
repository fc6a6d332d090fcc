"""Packs passages, from however many conversations, into the chunks that the model is asked about."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from memproposer.passages import Mark, Passage, Statement
from memproposer.selection import Selection

MAX_SUGGESTIONS = 10  # from one chunk


class Chunk(NamedTuple):
    """A chunk holds only statements, or only plain passages."""

    passages: Sequence[Passage]
    is_likely: bool = False  # the screen is sure of its statements, or of their neighbours

    @property
    def statements(self) -> list[Statement]:
        return [passage for passage in self.passages if isinstance(passage, Statement)]

    @property
    def text(self) -> str:
        """A blank line parts the plain passages of two conversations. Each run of statements has one line."""
        if self.statements:
            return _lines(self.statements)
        conversations = groupby(self.passages, key=lambda passage: passage.source)
        return "\n\n".join("\n".join(one.text.strip() for one in passages) for _, passages in conversations)

    @property
    def marks(self) -> list[Mark]:
        return [mark for passage in self.passages for mark in passage.marks]

    @property
    def label(self) -> str:
        first, *others = dict.fromkeys(passage.source.name for passage in self.passages)
        return f"{first} and {len(others)} more" if others else first


def _lines(statements: list[Statement]) -> str:
    text = statements[0].text
    for previous, statement in pairwise(statements):
        run, index = statement.place
        if previous.place == (run, index - 1):
            text += " " + statement.sentence  # its context is already on the line
        else:
            text += "\n" + statement.text
    return text


def make_chunks(selection: Selection, limit: int) -> list[Chunk]:
    """The likeliest go first, so that a run that is cut short has found the most."""
    in_order = sorted(selection.statements.values(), key=lambda statement: statement.place)
    runs = [list(run) for _, run in groupby(in_order, key=lambda statement: statement.place[0])]
    runs.sort(key=lambda run: max(statement.score for statement in run), reverse=True)
    likely = [run for run in runs if any(statement.is_likely for statement in run)]
    doubtful = [run for run in runs if not any(statement.is_likely for statement in run)]
    return [
        *_packed(likely, limit, is_likely=True),
        *_packed(([passage] for passage in selection.unscreened), limit),
        *_packed(doubtful, limit),
        *_packed(([passage] for passage in selection.unlikely), limit),
    ]


def _packed(runs: Iterable[Sequence[Passage]], limit: int, *, is_likely: bool = False) -> Iterator[Chunk]:
    """A run is split only if it does not fit a chunk of its own."""
    held: list[Passage] = []
    chars = 0
    for run in runs:
        groups = [run]
        if _chars(run) > limit or not _can_be_answered(run):
            groups = [[passage] for passage in run]
        for group in groups:
            if held:
                chars += len("\n" if group[0].source == held[-1].source else "\n\n")
                if chars + _chars(group) > limit or not _can_be_answered(held, group):
                    yield Chunk(held, is_likely)
                    held = []
                    chars = 0
            held += group
            chars += _chars(group)
    if held:
        yield Chunk(held, is_likely)


def _chars(passages: Sequence[Passage]) -> int:
    return len(Chunk(passages).text)


def _can_be_answered(passages: Sequence[Passage], further: Sequence[Passage] = ()) -> bool:
    """The answer names each statement by its opening, so no two may have the same."""
    if not isinstance(passages[0], Statement):
        return True
    openings = [statement.opening for statement in Chunk([*passages, *further]).statements]
    return len(set(openings)) == len(openings) <= MAX_SUGGESTIONS

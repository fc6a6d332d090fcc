"""Turns what another assistant remembered into proposals. No model is needed to find these facts."""

from collections.abc import Iterator
from typing import NamedTuple

from memcommon.text import fold_statement
from memproposer.passages import Mark
from memproposer.prompt import MAX_TEXT_CHARS
from memproposer.proposal import Proposal, make_proposal, storable
from memproposer.sentences import digest, pieces
from memproposer.transcripts.conversation import Memory

# One key serves all exports and models, because each new export repeats the memories of the last.
MEMORIES_KEY = digest("memories")


class ReadyMade(NamedTuple):
    mark: Mark
    proposal: Proposal


def ready_made(memory: Memory, source: str) -> Iterator[ReadyMade]:
    for text in _parts(storable(memory.text)):
        warnings = [f"This is {memory.kind}."]
        proposal = make_proposal(
            text, quote=text, sentence=text, source=source, said_on=memory.said_on, warnings=warnings
        )
        yield ReadyMade(Mark(MEMORIES_KEY, digest(fold_statement(text))), proposal)


def _parts(text: str) -> list[str]:
    """A memory that is too long for one proposal is cut between its sentences."""
    parts = [""]
    for piece in pieces(text, MAX_TEXT_CHARS):
        if len(parts[-1] + piece.rstrip()) > MAX_TEXT_CHARS:
            parts.append("")
        parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]

"""One item of a proposals file."""

import re
from datetime import date
from typing import TypedDict

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Proposal(TypedDict):
    text: str
    quote: str
    kind: str
    origin: str
    importance: int
    source_id: str
    said_on: str | None
    sentence: str
    warnings: list[str]


def make_proposal(
    text: str,
    *,
    quote: str,
    sentence: str,
    source: str,
    said_on: date | None,
    warnings: list[str],
    is_correction: bool = False,
) -> Proposal:
    """Only the operator can state a fact or weigh it, so the origin and the importance are always the same."""
    return Proposal(
        text=text,
        quote=quote,
        kind="correction" if is_correction else "fact",
        origin="inferred",
        importance=2,
        source_id=source,
        said_on=said_on.isoformat() if said_on else None,
        sentence=sentence,
        warnings=warnings,
    )


def storable(text: str) -> str:
    """Return the text as one line, without the characters that the store refuses."""
    return " ".join(_UNSTORABLE.sub("", text).split())

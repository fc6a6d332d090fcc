"""What recall gives back."""

from typing import Literal, NamedTuple

from memstore.entries import Entry


class Match(NamedTuple):
    entry: Entry
    score: float


class Pair(NamedTuple):
    """Two approved entries of which the operator may want to keep only one."""

    older: Entry
    newer: Entry
    kind: Literal["conflict", "duplicate"]

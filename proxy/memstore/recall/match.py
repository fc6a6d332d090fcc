"""What recall gives back."""

from typing import NamedTuple

from memstore.entries import Entry


class Match(NamedTuple):
    entry: Entry
    score: float

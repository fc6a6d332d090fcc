"""Turns entries into the lines that the model reads."""

from collections.abc import Sequence

from memstore.dates import depends_on_its_date, in_words, known_on
from memstore.entries import Entry


def fact_lines(entries: Sequence[Entry], *, sent: Sequence[Entry] = ()) -> list[str]:
    """A line for each entry. `sent` holds the entries that the model has read earlier in the same prompt."""
    return [_line(entry) for entry in entries]


def _line(entry: Entry) -> str:
    if depends_on_its_date(entry.text):
        return f"- {entry.text} (said on {in_words(known_on(entry))})"
    return f"- {entry.text}"

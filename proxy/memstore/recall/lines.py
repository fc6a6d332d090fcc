"""Turns entries into the lines that the model reads.

A changed byte makes the model read all that follows it again. So a line depends only on its entry and on the entries
before it, and never on today's date.
"""

from collections.abc import Sequence
from itertools import islice

from memstore.dates import depends_on_its_date, in_words, known_on
from memstore.entries import Entry
from memstore.recall.matters import updates, with_related, wording_of

DATED = "{text} (said on {day})"
DATED_ROUGHLY = "{text} (said before {day})"
UPDATE = "Later: {text}"
OUTDATED = "Earlier: {text}"


def fact_lines(entries: Sequence[Entry], *, sent: Sequence[Entry] = ()) -> list[str]:
    """A line for each entry. `sent` holds the entries that the model has read earlier in the same prompt."""
    related = islice(with_related([*sent, *entries]), len(sent), None)
    return [f"- {_placed_in_time(entry, before)}" for entry, before in related]


def _placed_in_time(entry: Entry, before: list[Entry]) -> str:
    text = _dated(entry)
    if any(updates(other, entry) for other in before):
        return OUTDATED.format(text=text)
    if any(updates(entry, other) for other in before) and not wording_of(entry.text).is_change:
        return UPDATE.format(text=text)
    return text


def _dated(entry: Entry) -> str:
    if not depends_on_its_date(entry.text):
        return entry.text
    wording = DATED if entry.said_on else DATED_ROUGHLY
    return wording.format(text=entry.text, day=in_words(known_on(entry)))

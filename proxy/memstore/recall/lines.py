"""Turns entries into the lines that the model reads.

A changed byte makes the model read all that follows it again. So a line never depends on today's date, and it depends
on another entry only when one plainly updates the other. `qwen-answers` chose the wording.
"""

from collections.abc import Sequence

from memstore.dates import depends_on_its_date, in_words, known_on, with_calendar_dates
from memstore.entries import Entry
from memstore.recall.matters import plainly_updates, with_related
from memstore.recall.topics import Topic, topics_of

DATED = 'On {day} I said: "{text}"'
DATED_ROUGHLY = 'On or before {day} I said: "{text}"'
UPDATE = "Now: {text}"
OUTDATED = "Earlier: {text}"


def fact_lines(entries: Sequence[Entry], *, sent: Sequence[Entry] = ()) -> list[str]:
    """A line for each entry. `sent` holds the entries that the model has read earlier in the same prompt."""
    updated, updating = set(), set()
    for entry, before in with_related([*sent, *entries]):
        for other in before:
            for newer, older in ((entry, other), (other, entry)):
                if plainly_updates(newer, older):
                    updating.add(newer.id)
                    updated.add(older.id)
    return [f"- {_marked(entry, entry.id in updated, entry.id in updating)}" for entry in entries]


def _marked(entry: Entry, is_updated: bool, is_update: bool) -> str:
    text = _dated(entry)
    # A later entry on another allergy must cast no doubt on this one.
    if is_updated and topics_of(entry.text).isdisjoint({Topic.ALLERGY, Topic.CONDITION}):
        return OUTDATED.format(text=text)
    if is_update:
        return UPDATE.format(text=text)
    return text


def _dated(entry: Entry) -> str:
    """A small model repeats "yesterday" whatever date stands beside it, so the word itself gives way where it can."""
    text = with_calendar_dates(entry.text, entry.said_on) if entry.said_on else entry.text
    if not depends_on_its_date(text):
        return text
    wording = DATED if entry.said_on else DATED_ROUGHLY
    return wording.format(text=text, day=in_words(known_on(entry)))

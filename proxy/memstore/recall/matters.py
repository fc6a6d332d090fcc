"""Tells from their words alone whether two entries are on the same matter, and which of them is the newer."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from memstore.dates import age_order
from memstore.entries import Entry
from memstore.recall import english, languages
from memstore.recall.topics import ATTRIBUTES, Topic, topics_of

_STEM_LETTERS = 5
_MOST_RELATED = 8


class Wording(NamedTuple):
    stems: frozenset[str]
    frame: frozenset[str]  # the stems without the names and numbers
    attributes: frozenset[Topic]
    is_change: bool


@lru_cache(maxsize=4_096)
def wording_of(text: str) -> Wording:
    topics = topics_of(text)
    if languages.is_foreign(text):
        words = languages.key_words(text)
        frame = [word for word in words if not word.isdigit()]
    else:
        words = english.telling_words(text)
        frame = english.frame_words(text)
    return Wording(_stems(words), _stems(frame), ATTRIBUTES & topics, Topic.CHANGE in topics)


def restates(one: Wording, other: Wording) -> bool:
    """Whether the two differ only in names and numbers, as "My rent is 800" and "My rent is 900" do."""
    return bool(one.frame) and one.frame == other.frame and not one.stems.isdisjoint(other.stems)


def may_update(newer: Wording, older: Wording) -> bool:
    if newer.attributes & older.attributes or restates(newer, older):
        return True
    shared = newer.stems & older.stems
    if newer.is_change:
        return bool(shared)
    return 2 * len(shared) > min(len(newer.stems), len(older.stems)) > 1


def updates(entry: Entry, other: Entry) -> bool:
    """Whether the entry is newer than the other, and its words suggest the same matter."""
    return may_update(wording_of(entry.text), wording_of(other.text)) and is_newer(entry, other)


def with_related(entries: Iterable[Entry]) -> Iterator[tuple[Entry, list[Entry]]]:
    """Each entry, with the last few before it that have a word or an attribute in common with it."""
    latest: dict[Hashable, deque[Entry]] = defaultdict(lambda: deque(maxlen=_MOST_RELATED))
    for entry in entries:
        wording = wording_of(entry.text)
        clues = (*wording.stems, *wording.attributes)
        yield entry, list({other.id: other for clue in clues for other in latest[clue]}.values())
        for clue in clues:
            latest[clue].append(entry)


def is_newer(entry: Entry, other: Entry) -> bool:
    """Whether the entry was said after the other one."""
    if (entry.said_on is None) != (other.said_on is None):
        # The day of an import says little, as the file may be years old. A change comes after what it changes.
        is_change, other_is_change = (Topic.CHANGE in topics_of(each.text) for each in (entry, other))
        if is_change != other_is_change:
            return is_change
    return age_order(entry) > age_order(other)


def _stems(words: list[str]) -> frozenset[str]:
    return frozenset(english.stem(word)[:_STEM_LETTERS] if word.isalpha() else word for word in words)

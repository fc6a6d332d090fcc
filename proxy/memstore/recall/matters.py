"""Tells from their words alone whether two entries are on the same matter, and which of them is the newer."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from memstore.dates import age_order
from memstore.entries import Entry
from memstore.recall import english, languages
from memstore.recall.topics import ATTRIBUTES, SINGLE_VALUED, Topic, topics_of

_STEM_LETTERS = 5
_MOST_RELATED = 8


class Wording(NamedTuple):
    stems: frozenset[str]
    frame: frozenset[str]  # the stems without the names and numbers
    names: frozenset[str]  # their stems
    subject: str  # of a statement such as "My favourite colour is green"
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
    names = _stems(english.names(text))
    is_change = Topic.CHANGE in topics
    return Wording(_stems(words), _stems(frame), names, english.subject(text), ATTRIBUTES & topics, is_change)


def restates(one: Wording, other: Wording) -> bool:
    """Whether the two differ only in names and numbers, as "My rent is 800" and "My rent is 900" do."""
    is_alike = bool(one.frame) and one.frame == other.frame and one.subject == other.subject
    return is_alike and not one.stems.isdisjoint(other.stems)


def may_update(entry: Entry, other: Entry) -> bool:
    """Whether the entry is newer than the other, and its words suggest the same matter."""
    new, old = wording_of(entry.text), wording_of(other.text)
    shares_most = 2 * len(new.stems & old.stems) > min(len(new.stems), len(old.stems)) > 1
    is_related = bool(new.attributes & old.attributes) or shares_most or restates(new, old)
    shares_a_word = bool(new.stems & old.stems if new.is_change else new.names & old.names)
    return (is_related or shares_a_word or _changes(new, old)) and is_newer(entry, other)


def plainly_updates(entry: Entry, other: Entry) -> bool:
    """Whether the words are clear enough to tell the model that the other entry came earlier."""
    new, old = wording_of(entry.text), wording_of(other.text)
    if english.adds_to_a_list(entry.text):
        return False
    return (_changes(new, old) or _gives_a_new_value(new, old)) and is_newer(entry, other)


def replaces(entry: Entry, other: Entry) -> bool:
    """Whether the entry leaves nothing of the other one true, as a new address does."""
    return plainly_updates(entry, other) and _gives_a_new_value(wording_of(entry.text), wording_of(other.text))


def _changes(new: Wording, old: Wording) -> bool:
    if new.subject and new.subject == old.subject:
        return True
    shares_enough = 3 * len(new.stems & old.stems) >= len(old.stems) > 0
    return new.is_change and (shares_enough or bool(new.attributes & old.attributes))


def _gives_a_new_value(new: Wording, old: Wording) -> bool:
    has_one_value = not SINGLE_VALUED.isdisjoint(new.attributes & old.attributes)
    if restates(new, old):
        # "I speak French" and "I speak German" differ only in a name too.
        only_numbers_differ = not any(map(str.isalpha, new.stems ^ old.stems))
        return has_one_value or only_numbers_differ or bool(new.subject)
    return has_one_value and new.is_change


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

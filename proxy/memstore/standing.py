"""Chooses the entries that go with every chat. No model is asked, so equal memory gives an equal choice."""

import heapq
import math
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from memstore.dates import age_order
from memstore.entries import Entry, today
from memstore.options import DEFAULT_STANDING_TOKENS
from memstore.recall.matters import Wording, may_update, with_related, wording_of
from memstore.recall.topics import ATTRIBUTES, Topic, topics_of
from memstore.store import Filter, Revision, Store

_ESSENTIAL_OVERRUN = 2  # health, name and answer style may take this many times the budget
_WORD_START = re.compile(r"\b\w{3}[^\Ws]?")  # without a plural's s
_NAME_START = re.compile(r" ([A-Z]\w\w[^\Ws]?)")
_BATCH = 5_000
_PAGE = 100
_MOST_MISSES = 10  # an entry that is too long gives way to the next, but not without end
_MOST_COMPARED = 20  # of the latest entries under one clue
_MOST_UPDATES = 2  # that stand with one entry
_COMMON_CLUE = 4  # a word that more entries than this are filed under says nothing of their matter


class StandingSize(NamedTuple):
    tokens: int  # estimated
    limit: int | None = None  # a number of entries, which then holds instead of the tokens

    @classmethod
    def for_profile(cls, profile: str, tokens: int | None = None, limit: int | None = None) -> "StandingSize":
        """The size that the options ask for, with the profile's default for what they leave out."""
        return cls(DEFAULT_STANDING_TOKENS[profile] if tokens is None else tokens, limit)


class Rank(IntEnum):
    """How much an entry matters. The lowest number stands first, and is dropped last."""

    PINNED = 0
    ALLERGY = 1
    NAME_OR_STYLE = 2
    HEALTH = 3
    IDENTITY = 4
    BELONGING = 5
    CHANGE = 6
    ORDINARY = 7
    MINOR = 8


_TOPICS_BY_RANK = {
    Rank.ALLERGY: {Topic.ALLERGY},
    Rank.NAME_OR_STYLE: {Topic.NAME, Topic.ANSWER_STYLE},
    Rank.HEALTH: {Topic.CONDITION, Topic.MEDICINE},
    Rank.IDENTITY: {Topic.HOME, Topic.JOB, Topic.AGE, Topic.LANGUAGE, Topic.DIET, Topic.PARTNER, Topic.HOUSEHOLD},
    Rank.BELONGING: ATTRIBUTES | {Topic.TASTE},
    Rank.CHANGE: {Topic.CHANGE},
}


class _Card(NamedTuple):
    """What is kept in memory of an approved entry."""

    rank: Rank
    age: tuple[str, int]
    expires_on: str | None
    clues: tuple[Hashable, ...]


class Standing:
    """Keep one for as long as the store is open: after the first call, only the entries that changed are read."""

    def __init__(self, store: Store, size: StandingSize) -> None:
        self._store = store
        self._size = size
        self._lock = threading.Lock()
        self._revision: Revision | None = None
        self._chosen: list[Entry] = []
        # What the last choice looked at. A change to anything else cannot alter it.
        self._last_rank_tried = Rank.MINOR
        self._clues_followed: set[Hashable] = set()
        self._is_stale = False
        self._cards: dict[int, _Card] = {}
        self._ids_by_clue: dict[Hashable, set[int]] = defaultdict(set)

    def entries(self) -> list[Entry]:
        """The standing entries, oldest first. Any thread may call."""
        with self._lock:
            revision = self._store.revision()
            if revision != self._revision:
                has_only_grown = self._revision is not None and revision.epoch == self._revision.epoch
                touched = self._read_changes()
                if not has_only_grown or self._is_stale or any(map(self._may_matter, touched)):
                    self._is_stale = True  # until the choice is done, which a failing store may prevent
                    self._chosen = sorted(self._choose(), key=age_order)
                    self._is_stale = False
                self._revision = revision
            return list(self._chosen)

    def _may_matter(self, card: _Card) -> bool:
        return card.rank <= self._last_rank_tried or not self._clues_followed.isdisjoint(card.clues)

    def _read_changes(self) -> list[_Card]:
        """Bring the cards up to date, and return those that went and those that came."""
        changed = self._store.changed_since(self._revision) if self._revision else None
        if changed is None:
            self._cards.clear()
            self._ids_by_clue.clear()
            changed = self._store.ids(Filter("approved"))
        gone = [self._unfile(entry_id) for entry_id in self._cards.keys() & changed]
        for start in range(0, len(changed), _BATCH):
            for entry in self._store.get_many(changed[start : start + _BATCH]):
                if entry.status == "approved":
                    self._file(entry)
        return gone + [self._cards[entry_id] for entry_id in changed if entry_id in self._cards]

    def _unfile(self, entry_id: int) -> _Card:
        card = self._cards.pop(entry_id)
        for clue in set(card.clues):
            self._ids_by_clue[clue].remove(entry_id)
            if not self._ids_by_clue[clue]:
                del self._ids_by_clue[clue]
        return card

    def _file(self, entry: Entry) -> None:
        topics = topics_of(entry.text)
        clues: list[Hashable] = [_opening(entry.text), *(topics & ATTRIBUTES)]
        clues += map(sys.intern, _word_starts(entry.text, only_names=Topic.CHANGE not in topics))
        self._cards[entry.id] = _Card(_rank(entry, topics), age_order(entry), entry.expires_on, tuple(clues))
        for clue in clues:
            self._ids_by_clue[clue].add(entry.id)

    def _choose(self) -> list[Entry]:
        chosen: dict[int, Entry] = {}
        tokens = misses = 0
        self._last_rank_tried = Rank.MINOR
        self._clues_followed.clear()
        for rank, entry in self._by_rank():
            group = [each for each in (entry, *self._updates_of(entry)) if each.id not in chosen]
            cost = sum(estimated_tokens(each.text) for each in group)
            if self._fits(rank, len(chosen) + len(group), tokens + cost):
                chosen.update((each.id, each) for each in group)
                tokens += cost
            else:
                misses += 1
            if misses == _MOST_MISSES:
                self._last_rank_tried = rank
                break
        return list(chosen.values())

    def _fits(self, rank: Rank, count: int, tokens: int) -> bool:
        if rank is Rank.PINNED:
            return True
        if self._size.limit is not None:
            return count <= self._size.limit
        return tokens <= self._size.tokens * (_ESSENTIAL_OVERRUN if rank <= Rank.HEALTH else 1)

    def _by_rank(self) -> Iterator[tuple[Rank, Entry]]:
        """The live entries, the most important first, and of equals the newest."""
        day = today()
        ages_by_rank = defaultdict(list)
        for card in self._cards.values():
            if card.expires_on is None or card.expires_on >= day:
                ages_by_rank[card.rank].append(card.age)
        for rank, ages in sorted(ages_by_rank.items()):
            ids = [entry_id for _, entry_id in sorted(ages, reverse=True)]
            for start in range(0, len(ids), _PAGE):
                entries = self._store.get_many(ids[start : start + _PAGE])
                yield from ((rank, entry) for entry in sorted(entries, key=age_order, reverse=True) if entry.live)

    def _updates_of(self, entry: Entry) -> list[Entry]:
        """The latest entries whose words show that they may update this one, and the latest that may update those."""
        direct = self._direct_updates_of(entry)
        further = [later for update in direct for later in self._direct_updates_of(update)]
        return list(dict.fromkeys(direct + sorted(further, key=age_order)[-1:]))

    def _direct_updates_of(self, entry: Entry) -> list[Entry]:
        wording = wording_of(entry.text)
        starts = _word_starts(entry.text, only_names=False)
        ids: set[int] = set()
        for clue in (_opening(entry.text), *wording.attributes, *starts):
            self._clues_followed.add(clue)
            holders = self._ids_by_clue.get(clue, set())
            if clue not in starts or len(holders) - (entry.id in holders) <= _COMMON_CLUE:
                ids.update(heapq.nlargest(_MOST_COMPARED, holders))
        ids.discard(entry.id)
        others = self._store.get_many(ids) if ids else []
        later = [other for other in others if other.live and may_update(other, entry)]
        return sorted(later, key=lambda update: (_overlap(update, wording), age_order(update)))[-_MOST_UPDATES:]


def rank_of(entry: Entry) -> Rank:
    return _rank(entry, topics_of(entry.text))


def is_vital(entry: Entry) -> bool:
    """Whether a chat must fail, rather than go on without this standing entry."""
    return rank_of(entry) in (Rank.PINNED, Rank.ALLERGY, Rank.HEALTH)


def drop_order(standing: Sequence[Entry]) -> list[Entry]:
    """The entries that a tight context may lose, in the order in which it should.

    Left out are the vital entries and their updates. Any other update goes no sooner than what it updates.
    """
    kept = max(Rank) + 1
    turn_of: dict[int, int] = {}
    oldest_first = sorted(standing, key=age_order)
    for entry, before in with_related(oldest_first):
        own_turn = kept if is_vital(entry) else max(Rank) - rank_of(entry)
        turn_of[entry.id] = max([own_turn, *(turn_of[older.id] for older in before if may_update(entry, older))])
    droppable = [entry for entry in oldest_first if turn_of[entry.id] != kept]
    return sorted(droppable, key=lambda entry: turn_of[entry.id])


def estimated_tokens(text: str) -> int:
    """What an entry's line costs. Qwen's tokenizer gives each digit a token, and the dash and line end one each."""
    digits = sum(map(str.isdigit, text))
    return math.ceil((len(text.encode()) - digits) / 4.5) + digits + 2


def _rank(entry: Entry, topics: frozenset[Topic]) -> Rank:
    if entry.kind == "correction" or entry.importance == 3:
        return Rank.PINNED
    by_importance = Rank.MINOR if entry.importance == 1 else Rank.ORDINARY
    if entry.importance_set:
        return by_importance
    return next((rank for rank, listed in _TOPICS_BY_RANK.items() if not topics.isdisjoint(listed)), by_importance)


def _overlap(update: Entry, wording: Wording) -> int:
    own = wording_of(update.text)
    return len(own.stems & wording.stems) + 2 * len(own.attributes & wording.attributes)


def _word_starts(text: str, *, only_names: bool) -> set[str]:
    """Rough stems, which only find the candidates. True ones would double the time to read a large store."""
    if only_names:
        return {name.lower() for name in _NAME_START.findall(text)}
    if text.isascii():
        return set(_WORD_START.findall(text.lower()))
    return {*_WORD_START.findall(text.lower()), *wording_of(text).stems}


def _opening(text: str) -> str:
    """The first words, under which a restatement such as "My rent is 900" is found."""
    return sys.intern(" ".join(text.lower().split(maxsplit=2)[:2]))

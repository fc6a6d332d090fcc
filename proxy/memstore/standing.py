"""Chooses the entries that go with every chat. No model is asked, so equal memory gives an equal choice."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from memstore.dates import age_order
from memstore.entries import Entry
from memstore.recall.topics import Topic, topics_of
from memstore.store import Filter, Store

# By profile. The small model's facts go beside each question, so it reads them again at every turn.
DEFAULT_TOKENS = {"4b": 800, "05b": 200}


class StandingSize(NamedTuple):
    tokens: int  # estimated
    limit: int | None = None  # a number of entries, which then holds instead of the tokens

    @classmethod
    def for_profile(cls, profile: str, tokens: int | None = None, limit: int | None = None) -> "StandingSize":
        """The size that the options ask for, with the profile's default for what they leave out."""
        return cls(DEFAULT_TOKENS[profile] if tokens is None else tokens, limit)


class Rank(IntEnum):
    """How much an entry matters. The lowest number stands first, and is dropped last."""

    PINNED = 0
    ALLERGY = 1
    NAME_OR_STYLE = 2
    HEALTH = 3
    IDENTITY = 4
    CHANGE = 5
    BELONGING = 6
    ORDINARY = 7
    MINOR = 8


_RANK_OF_TOPIC = {
    Topic.ALLERGY: Rank.ALLERGY,
    **dict.fromkeys([Topic.NAME, Topic.ANSWER_STYLE], Rank.NAME_OR_STYLE),
    **dict.fromkeys([Topic.CONDITION, Topic.MEDICINE], Rank.HEALTH),
    **dict.fromkeys([Topic.HOME, Topic.JOB, Topic.AGE, Topic.LANGUAGE, Topic.DIET], Rank.IDENTITY),
    **dict.fromkeys([Topic.PARTNER, Topic.HOUSEHOLD], Rank.IDENTITY),
    Topic.CHANGE: Rank.CHANGE,
    **dict.fromkeys([Topic.CAR, Topic.PHONE, Topic.COMPUTER, Topic.BANK, Topic.TASTE], Rank.BELONGING),
}


class Standing:
    """Keep one for as long as the store is open: after the first call, only changed entries are read."""

    def __init__(self, store: Store, size: StandingSize) -> None:
        self._store = store
        self._size = size

    def entries(self) -> list[Entry]:
        """The standing entries, oldest first. Any thread may call."""
        live = [entry for entry in self._store.find(Filter("approved")) if entry.live]
        live.sort(key=age_order, reverse=True)
        chosen, tokens = [], 0
        for entry in sorted(live, key=rank_of):
            tokens += estimated_tokens(entry.text)
            fits = tokens <= self._size.tokens if self._size.limit is None else len(chosen) < self._size.limit
            if not fits and rank_of(entry) is not Rank.PINNED:
                break
            chosen.append(entry)
        return sorted(chosen, key=age_order)


def rank_of(entry: Entry) -> Rank:
    if entry.kind == "correction" or entry.importance == 3:
        return Rank.PINNED
    return min((_RANK_OF_TOPIC[topic] for topic in topics_of(entry.text)), default=Rank.ORDINARY)


def is_vital(entry: Entry) -> bool:
    """Whether a chat must fail, rather than go on without this standing entry."""
    return rank_of(entry) in (Rank.PINNED, Rank.ALLERGY, Rank.HEALTH)


def drop_order(standing: Sequence[Entry]) -> list[Entry]:
    """The entries that a tight context may lose, in the order in which it should. Those left out are vital."""
    oldest_first = sorted(standing, key=age_order)
    return sorted((entry for entry in oldest_first if not is_vital(entry)), key=rank_of, reverse=True)


def estimated_tokens(text: str) -> int:
    """What an entry's line costs. Qwen's tokenizer gives each digit a token, and the dash and line end one each."""
    digits = sum(map(str.isdigit, text))
    return math.ceil((len(text.encode()) - digits) / 4.5) + digits + 2

"""This module picks the sentences of a chat for "Remember this?". It asks no language model, and keeps nothing."""

import threading
from typing import TYPE_CHECKING, NamedTuple

from memcommon.commands import parse_command
from memstore import rows
from memstore.dates import in_words, suggested_expiry
from memstore.entries import SURROGATE
from memstore.recall.recaller import Recaller
from memstore.store import Store

if TYPE_CHECKING:
    from memcommon.screen import Screen


class Offer(NamedTuple):
    message: int  # its position in the chat
    rank: int  # among that message's sentences
    text: str
    until: str | None  # the last day of a plan
    until_in_words: str | None


class Offers:
    """Any thread may call."""

    def __init__(self, store: Store, recaller: Recaller) -> None:
        self._store = store
        self._recaller = recaller
        self._screen: Screen | None = None
        self._lock = threading.Lock()

    def in_message(self, position: int, typed: str) -> list[Offer]:
        screen = self.screen()
        if screen is None or SURROGATE.search(typed) or parse_command(typed):
            return []
        offers = []
        for rank, sentence in enumerate(screen.likely_facts(typed)):
            if not self._is_stored(sentence):
                until = suggested_expiry(sentence)
                offers.append(Offer(position, rank, sentence, until, until and in_words(until)))
        return offers

    def screen(self) -> "Screen | None":
        """There is none until recall's embedder has loaded, which the first call sets going."""
        with self._lock:
            embedder = self._recaller.embedder()
            if self._screen is None and embedder is not None:
                from memcommon.screen import Screen  # It needs numpy, which would slow the proxy's start.

                self._screen = Screen(embedder)
            return self._screen

    def _is_stored(self, text: str) -> bool:
        with self._store.database.reading() as db:
            return rows.with_text(db, text) is not None

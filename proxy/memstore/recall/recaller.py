"""The one door to recall, for the proxy and the commands."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memstore.entries import Entry
from memstore.store import Filter, Store


class Match(NamedTuple):
    entry: Entry
    score: float


class Recaller:
    """Cheap to make. Any thread may call it."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store

    def recall(self, question: str, *, previous: str = "", standing: Collection[int], budget: int) -> list[Match]:
        """The live entries to send beside a question, best first, within `budget` characters."""
        chosen = []
        for match in self._ranked(question):
            if match.entry.id not in standing and len(match.entry.text) <= budget:
                chosen.append(match)
                budget -= len(match.entry.text)
        return chosen

    def similar(self, text: str, *, other_than: int | None = None) -> list[Match]:
        """The approved entries that a text may update or repeat, closest first."""
        return [match for match in self._ranked(text) if match.entry.id != other_than and match.score >= 0.5][:3]

    def similar_to_each(self, entries: Sequence[Entry]) -> dict[int, list[Match]]:
        """`similar` for a page of stored entries at once, by id."""
        return {entry.id: self.similar(entry.text, other_than=entry.id) for entry in entries}

    def refresh(self) -> None:
        """Start bringing the index up to date, and return at once."""

    def wait(self) -> None:
        """For one-shot commands: fetch the model and finish the index, with progress on stderr if that is slow."""

    def close(self) -> None:
        """Stop the background work."""

    def _ranked(self, text: str) -> list[Match]:
        asked = _words(text)
        live = (entry for entry in self._store.find(Filter(status="approved")) if entry.live)
        matches = [Match(entry, len(shared) / len(asked)) for entry in live if (shared := asked & _words(entry.text))]
        return sorted(matches, key=lambda match: -match.score)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text[:2000].casefold())) - {"what", "does", "have", "with", "that", "this"}

"""Answers recall's questions from the indexes, as they are at one revision of the store."""

from collections.abc import Collection
from functools import lru_cache

from memstore.dates import age_order
from memstore.entries import MAX_TEXT_CHARS, Entry
from memstore.recall import english
from memstore.recall.attachments import READ_CHARS, Attachment
from memstore.recall.choice import within_budget, worth_sending
from memstore.recall.lookup import Lookup
from memstore.recall.match import Match
from memstore.recall.matters import is_newer, replaces
from memstore.recall.neighbours import Neighbours
from memstore.recall.query import LONGEST_PART, parse
from memstore.recall.search import Ranking, Search
from memstore.recall.topics import Topic, topics_of
from memstore.recall.vectors import VectorIndex
from memstore.recall.words import WordIndex

_MOST_UPDATES = 2  # sent with one entry
_LONGEST_CHAIN = 8
_MOST_SIMILAR = 3
_SIMILAR_MARGIN = 0.15  # behind the likeliest
_RIVALS = 3
_LEAST_RIVAL_SCORE = 0.33
_LEAST_FOUND_SCORE = 0.36


class Finder:
    """What it has worked out is kept, since the same question comes again and again while it is typed."""

    def __init__(self, lookup: Lookup, words: WordIndex, vectors: VectorIndex | None) -> None:
        self._lookup = lookup
        self._words = words
        self._vectors = vectors
        self.neighbours = Neighbours(lookup, words, vectors)
        self._borne_on_by = lru_cache(maxsize=2)(self._find_borne_on_by)

    def recall(
        self, question: str, previous: str, attached: str, standing: Collection[int], budget: int
    ) -> list[Match]:
        ranking = self._search(question, previous).rank(standing, budget)
        matches = worth_sending(ranking, budget)
        is_on_the_present = not english.asks_about_the_past(question[:LONGEST_PART])
        if matches and is_on_the_present:
            matches[1:1] = self._later_rivals(ranking)
        if attached:
            matches[:0] = self._borne_on_by(attached[:READ_CHARS], only_safety=False)
        if len(question) > LONGEST_PART:
            # Most long messages are code or tasks, which resemble some entry by chance. A prescription is not one.
            matches[:0] = self._borne_on_by(question[:READ_CHARS], only_safety=True)
        if is_on_the_present:
            matches = [match for match in matches if not self._is_replaced_by_one_of(match.entry, standing)]
        return within_budget(matches, self.updates_of, standing, budget)

    def find(self, words: str, limit: int) -> list[Match]:
        search = self._search(words, "")
        matches = search.rank((), MAX_TEXT_CHARS, limit).matches
        return [match for match in matches if match.score >= _LEAST_FOUND_SCORE or not search.is_by_meaning]

    def similar(self, entry: Entry) -> list[Match]:
        older = [each for each in self.neighbours.of(entry) if each.is_likely and not each.is_newer][:_MOST_SIMILAR]
        close = [neighbour for neighbour in older if neighbour.strength >= older[0].strength - _SIMILAR_MARGIN]
        return [Match(neighbour.entry, neighbour.likeness) for neighbour in close]

    def updates_of(self, entry: Entry) -> list[Entry]:
        """The latest entries on the same matter, oldest first. An update may itself have been updated."""
        found: dict[int, Entry] = {}
        waiting = [entry]
        while waiting and len(found) < _LONGEST_CHAIN:
            newer = [each for each in self.neighbours.of(waiting.pop()) if each.is_likely and each.is_newer]
            restatements = sorted((each.entry for each in newer if each.is_restatement), key=age_order)
            others = [each.entry for each in newer if not each.is_restatement]
            for update in others[:_MOST_UPDATES] + restatements[-1:]:
                if update.id in found or update.id == entry.id:
                    continue
                found[update.id] = update
                if update in restatements or Topic.CHANGE in topics_of(update.text):
                    waiting.append(update)
        return sorted(found.values(), key=age_order)[-_MOST_UPDATES - 1 :]

    def _is_replaced_by_one_of(self, entry: Entry, standing: Collection[int]) -> bool:
        """Beside the question, an old value would outweigh the new one, which stands far above it."""
        if entry.id in standing:
            return False
        return any(update.id in standing and replaces(update, entry) for update in self.updates_of(entry))

    def _later_rivals(self, ranking: Ranking) -> list[Match]:
        """A later entry that also answers the question may update the best match, though little else shows it."""
        best, *others = ranking.matches
        possible = {neighbour.entry.id for neighbour in self.neighbours.of(best.entry)}
        for rival in others[:_RIVALS]:
            is_change = Topic.CHANGE in topics_of(rival.entry.text)
            may_update = is_change or rival.entry.id in possible
            if rival.score >= _LEAST_RIVAL_SCORE and may_update and is_newer(rival.entry, best.entry):
                return [rival]
        return []

    def _search(self, question: str, previous: str) -> Search:
        query = parse(question, previous, self._words, self._vectors.embedder if self._vectors else None)
        return Search(self._lookup, self._words, self._vectors, query)

    def _find_borne_on_by(self, text: str, *, only_safety: bool) -> list[Match]:
        return Attachment(self._lookup, self._words, self._vectors, text).matches(only_safety=only_safety)

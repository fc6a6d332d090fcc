"""Finds the entries that an attached or pasted text bears on, such as an allergy for a prescription."""

import numpy as np

from memcommon.embedder import Floats
from memstore.recall import english, languages
from memstore.recall.lookup import Lookup
from memstore.recall.match import Match
from memstore.recall.query import LONGEST_PART, SENTENCE_BREAK, encodable
from memstore.recall.scores import best_ids, score_of, sum_by_id, union
from memstore.recall.topics import SAFETY, Topic, topics_of
from memstore.recall.vectors import Ids, VectorIndex
from memstore.recall.words import WordIndex

READ_CHARS = 40_000  # more than the models' default context holds

_MOST_WORDS = 2_000
_ENCODED_SENTENCES = 8
_RARE_HOLDERS = 4
_MOST_MATCHES = 3
_LEAST_SCORE = 0.55
_WORD_BONUS = 0.1
_SAFETY_BONUS = 0.2


class Attachment:
    """Only the most promising sentences are encoded: those on health, then those with the entries' rare words."""

    def __init__(self, lookup: Lookup, words: WordIndex, vectors: VectorIndex | None, text: str) -> None:
        self._lookup = lookup
        self._words = words
        text = encodable(text[:READ_CHARS])
        known_words = vectors.embedder.known_words if vectors else None
        self._is_foreign = languages.is_foreign(text[:LONGEST_PART], known_words)
        self._vectors = vectors if vectors and vectors.understands(is_foreign=self._is_foreign) else None
        self._sentences = [
            sentence[start : start + LONGEST_PART]
            for sentence in dict.fromkeys(SENTENCE_BREAK.split(text))
            for start in range(0, len(sentence), LONGEST_PART)
        ]
        self._rare_holders: dict[str, Ids] = {}

    def matches(self, *, only_safety: bool = False) -> list[Match]:
        """The live entries that the text bears on, best first."""
        safety = union([self._words.about(topic) for topic in SAFETY])
        if only_safety and not len(safety):
            return []
        allergies = set(self._words.about(Topic.ALLERGY).tolist())
        sharing = {sentence: self._sharing(sentence) for sentence in self._sentences}
        naming_an_allergen = [each for each in sharing if not allergies.isdisjoint(sharing[each].tolist())]
        on_health = naming_an_allergen + [each for each in sharing if SAFETY & topics_of(each)]
        others = [] if only_safety else sorted(sharing, key=lambda each: -len(sharing[each]))

        best: dict[int, float] = {}
        for sentence in list(dict.fromkeys(on_health + others))[:_ENCODED_SENTENCES]:
            bonus = _SAFETY_BONUS * (sentence in on_health)
            scores = sum_by_id([self._likeness(sentence), (sharing[sentence], _WORD_BONUS), (safety, bonus)])
            for entry_id in best_ids(scores, _MOST_MATCHES):
                best[entry_id] = max(best.get(entry_id, 0), score_of(scores, entry_id))

        ids = [each for each, score in best.items() if score >= _LEAST_SCORE and (each in safety or not only_safety)]
        matches = [Match(entry, best[entry.id]) for entry in self._lookup.live(ids)]
        return sorted(matches, key=lambda match: -match.score)[:_MOST_MATCHES]

    def _likeness(self, sentence: str) -> tuple[Ids, Floats]:
        if self._vectors:
            return self._vectors.cosines(self._vectors.embedder.encode(sentence).vector)
        words = self._key_words(sentence)
        shares = sum_by_id([(self._holders_if_rare(word), 1 / len(words)) for word in words])
        return np.arange(len(shares)), shares

    def _sharing(self, sentence: str) -> Ids:
        holders = [self._holders_if_rare(word) for word in self._key_words(sentence)]
        return union(holders)

    def _key_words(self, sentence: str) -> list[str]:
        return languages.key_words(sentence) if self._is_foreign else english.telling_words(sentence)

    def _holders_if_rare(self, word: str) -> Ids:
        if word not in self._rare_holders and len(self._rare_holders) < _MOST_WORDS:
            holders = self._words.holding(word)
            self._rare_holders[word] = holders if len(holders) <= _RARE_HOLDERS else holders[:0]
        return self._rare_holders.get(word, np.zeros(0, np.int64))

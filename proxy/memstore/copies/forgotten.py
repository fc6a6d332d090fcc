"""Tells whether a text repeats what was forgotten.

A text does if it holds an entry or its quote word for word, or one of the entry's telling words (a name, a medicine,
a PIN), or most of its everyday words in one sentence. In doubt it does: a lost turn is cheaper than a kept secret.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable

from memcommon.text import fold, stem
from memstore.copies.vocabulary import content_words, is_telling, split_words

_SENTENCE_END = re.compile(r"[.!?]\s|。")
_MOST_CLUES = 64  # beyond that, looking for each in a text is slower than splitting it into words
_MOST_ENTRIES_PER_WORD = 200  # bounds the work when a whole source is forgotten


class Forgotten:
    """What a forget asks every copy to give up."""

    def __init__(
        self,
        ids: Iterable[int],
        texts: Iterable[str],
        quotes: Iterable[str] = (),
        *,
        kept_texts: Iterable[str] = (),
        store_replaced: bool = False,
    ) -> None:
        """A word that one of the `kept_texts` holds, such as a sister's name, tells only beside a second one."""
        self.ids = frozenset(ids)
        self.texts = [text for text in texts if text]  # each wording that the entries ever had
        self.quotes = [quote for quote in quotes if quote]
        # Nothing shows what the old store held, so a copy that can be made again must go whole.
        self.store_replaced = store_replaced

        self._phrases = _Phrases([*self.texts, *self.quotes])
        self._symbols = {fold(text) for text in self.texts if not text.isascii() and not split_words(text)}
        self._telling: set[str] = set()
        self._entries_by_stem: defaultdict[str, list[int]] = defaultdict(list)
        self._stems_needed: list[int] = []
        for text in self.texts:
            self._learn(text)
        self._half_telling = self._telling_words_in(kept_texts)
        self._telling -= self._half_telling
        self._fewest_needed = min(self._stems_needed, default=1)

    def is_repeated_in(self, text: str, *, beyond: str = "") -> bool:
        """With `beyond`, a text that stays, a rewording counts only if it gives away a word which that one lacks."""
        folded = fold(text)
        if any(symbols in folded for symbols in self._symbols):  # an entry may be one emoji
            return True
        if self._phrases.occur_in(folded):
            return True
        if not self._may_be_reworded_in(folded):
            return False
        if beyond and self._shared_stems(folded) <= self._shared_stems(fold(beyond)):
            return False
        return any(map(self._is_reworded_in, _SENTENCE_END.split(folded)))

    def other_words_of(self, text: str) -> str:
        return " ".join(word for word in content_words(fold(text)) if stem(word) not in self._entries_by_stem)

    def _learn(self, text: str) -> None:
        words = content_words(fold(text))
        self._telling.update(stem(word) for word in words if is_telling(word))
        stems = set(map(stem, words))
        for each in stems:
            self._entries_by_stem[each].append(len(self._stems_needed))
        self._stems_needed.append(len(stems) // 2 + 1)

    def _telling_words_in(self, texts: Iterable[str]) -> set[str]:
        not_found = set(self._telling)
        for text in texts:
            if not not_found:
                break
            folded = fold(text)
            if len(not_found) > _MOST_CLUES or any(each in folded for each in not_found):
                not_found.difference_update(map(stem, content_words(folded)))
        return self._telling - not_found

    def _may_be_reworded_in(self, folded: str) -> bool:
        """Looking for the stems as plain substrings clears most texts, far faster than splitting them into words."""
        if len(self._entries_by_stem) > _MOST_CLUES:
            return True
        held = {each for each in self._entries_by_stem if each in folded}
        return self._has_telling_words(held) or len(held) >= self._fewest_needed

    def _shared_stems(self, folded: str) -> set[str]:
        return self._entries_by_stem.keys() & map(stem, content_words(folded))

    def _has_telling_words(self, stems: set[str]) -> bool:
        return bool(stems & self._telling) or len(stems & self._half_telling) > 1

    def _is_reworded_in(self, sentence: str) -> bool:
        stems = self._shared_stems(sentence)
        if self._has_telling_words(stems):
            return True
        shared: Counter[int] = Counter()
        for each in stems:
            shared.update(self._entries_by_stem[each][:_MOST_ENTRIES_PER_WORD])
        return any(count >= self._stems_needed[entry] for entry, count in shared.items())


class _Phrases:
    """A sorted list, so that forgetting many entries takes one pass over a text, and little memory."""

    def __init__(self, phrases: Iterable[str]) -> None:
        # With none that starts with another, only the phrase that sorts just before a text can start it.
        self._sorted: list[str] = []
        for phrase in sorted(_spaced(fold(phrase)) for phrase in phrases):
            if phrase and not self._one_starts(phrase):
                self._sorted.append(phrase)
        self._first_words = {phrase.partition(" ")[0] for phrase in self._sorted}
        self._longest = max(map(len, self._sorted), default=0)
        self._word_lists = [phrase.split() for phrase in self._sorted[: _MOST_CLUES + 1]]

    def occur_in(self, folded: str) -> bool:
        if len(self._sorted) <= _MOST_CLUES and not self._has_all_words_of_one(folded):
            return False
        words = _spaced(folded)
        start = 0
        for word in words.split():
            if word in self._first_words and self._one_starts(words[start : start + self._longest]):
                return True
            start += len(word) + 1
        return False

    def _has_all_words_of_one(self, folded: str) -> bool:
        return any(all(map(folded.__contains__, words)) for words in self._word_lists)

    def _one_starts(self, words: str) -> bool:
        place = bisect_right(self._sorted, words)
        return place > 0 and words.startswith(self._sorted[place - 1])


def _spaced(folded: str) -> str:
    """Each word is followed by a space, so that none is taken for the start of another."""
    return " ".join([*split_words(folded), ""])

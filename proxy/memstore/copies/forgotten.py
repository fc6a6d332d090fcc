"""Tells whether a text repeats what was forgotten."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from memcommon.text import fold

# Thai, Japanese and Chinese put no spaces between words, so there each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def _words(text: str) -> str:
    """Each followed by a space, so that no word is the start of another."""
    return " ".join([*_WORD.findall(fold(text)), ""])


class _Phrases:
    """A sorted list, so that forgetting many entries takes one pass over the rest, and little memory."""

    def __init__(self, phrases: Iterable[str]) -> None:
        # With none that starts with another, only the phrase that sorts just before a text can start it.
        self._sorted: list[str] = []
        for phrase in sorted(filter(None, map(_words, phrases))):
            if not self._one_starts(phrase):
                self._sorted.append(phrase)
        self._first_words = {phrase.partition(" ")[0] for phrase in self._sorted}

    def occur_in(self, text: str) -> bool:
        words, at = _words(text) if self._sorted else "", 0
        for word in words.split():
            if word in self._first_words and self._one_starts(words[at:]):
                return True
            at += len(word) + 1
        return False

    def _one_starts(self, words: str) -> bool:
        place = bisect_right(self._sorted, words)
        return place > 0 and words.startswith(self._sorted[place - 1])


class Forgotten:
    """What a forget asks every copy to give up."""

    def __init__(
        self, ids: Iterable[int], texts: Iterable[str], quotes: Iterable[str] = (), *, store_replaced: bool = False
    ) -> None:
        self.ids = frozenset(ids)
        self.texts = [text for text in texts if text]  # each wording that the entries ever had
        # Nothing shows what the old store held, so a copy that can be made again must go whole.
        self.store_replaced = store_replaced
        self._phrases = _Phrases([*self.texts, *quotes])

    def is_repeated_in(self, text: str) -> bool:
        """Whether the text repeats a forgotten entry, verbatim or in other words."""
        return self._phrases.occur_in(text)

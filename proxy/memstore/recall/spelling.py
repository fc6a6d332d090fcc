"""Mends the typos in a question, with the words of the entries and of the model's dictionary."""

import re
from collections.abc import Mapping, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from memstore.recall.english import WORD, topic_words
from memstore.recall.words import WordIndex

_SHORTEST = 4
_LONG = 7  # letters, from which two slips are allowed
_MOST_MENDED = 8


def respelled(text: str, index: WordIndex, dictionary: Mapping[str, Sequence[str]]) -> str:
    unknown = [
        word
        for word in topic_words(text)
        if len(word) >= _SHORTEST
        and word.isalpha()
        and word not in dictionary.get(word[0], ())
        and not len(index.holding(word))
    ]
    mended = {word: _nearest(word, index, dictionary) for word in unknown[:_MOST_MENDED]}

    def mend(found: re.Match[str]) -> str:
        return mended.get(found[0].lower()) or found[0]

    return WORD.sub(mend, text)


def _nearest(word: str, index: WordIndex, dictionary: Mapping[str, Sequence[str]]) -> str | None:
    """People seldom get the first letter wrong. Of two words equally near, the entries' wins."""
    sources = ((index.starting_with(word[0]), 1 if len(word) < _LONG else 2), (dictionary.get(word[0], ()), 1))
    found = [process.extractOne(word, known, scorer=OSA.distance, score_cutoff=slips) for known, slips in sources]
    return min(filter(None, found), key=lambda match: match[1], default=[None])[0]

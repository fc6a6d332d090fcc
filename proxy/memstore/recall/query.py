"""A question made ready for search: cut to size, respelled, and joined to the turn before it if it is a follow-up."""

import re
from typing import NamedTuple

from memcommon.embedder import Embedder
from memstore.recall import english
from memstore.recall.spelling import respelled
from memstore.recall.vectors import Ids
from memstore.recall.words import WordIndex

_LONGEST_PART = 300  # characters
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
_PREVIOUS_WEIGHT = 0.7


class Part(NamedTuple):
    typed: str
    text: str  # respelled
    weight: float


class Term(NamedTuple):
    word: str
    weight: float
    holders: Ids


class Query(NamedTuple):
    parts: list[Part]
    terms: list[Term]


def parse(question: str, previous: str, index: WordIndex, embedder: Embedder | None) -> Query:
    weighted = [(text, 1.0) for text in _gist(question)]
    if len(question) <= _LONGEST_PART and english.is_follow_up(question):
        weighted += [(text, _PREVIOUS_WEIGHT) for text in _gist(previous)]
    dictionary = embedder.dictionary if embedder else {}
    parts = [Part(text, respelled(text, index, dictionary), weight) for text, weight in weighted]
    return Query(parts, _terms(parts, index))


def _terms(parts: list[Part], index: WordIndex) -> list[Term]:
    weights = {word: part.weight for part in reversed(parts) for word in english.topic_words(part.text)}
    holders = {word: index.holding(word) for word in weights}
    return [Term(word, weights[word] * index.rarity(len(ids)), ids) for word, ids in holders.items()]


def _gist(message: str) -> list[str]:
    """In a long message, such as a pasted letter, the request stands at the start or at the end."""
    message = message.strip()
    pieces = [message]
    if len(message) > _LONGEST_PART:
        first, last = _SENTENCE_BREAK.split(message[:_LONGEST_PART]), _SENTENCE_BREAK.split(message[-_LONGEST_PART:])
        pieces = [sentence for sentence in first[:2] + last[-2:] if "?" in sentence] or [first[0], last[-1]]
    # The tokenizer refuses half of a surrogate pair.
    return [piece.encode(errors="replace").decode() for piece in pieces if english.WORD.search(piece)]

"""A question made ready for search: cut to size, respelled, and joined to the turn before it if it is a follow-up."""

import re
from typing import NamedTuple

from memcommon.embedder import Embedder
from memstore.recall import english, languages
from memstore.recall.spelling import respelled
from memstore.recall.vectors import Ids
from memstore.recall.words import WordIndex

LONGEST_PART = 300  # characters
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")

# A longer question survives a typo, and its unknown words are more often real ones, such as "cron" or "carb".
_LONGEST_RESPELLED = 80
_PREVIOUS_WEIGHT = 0.7
_SETTING_WEIGHT = 0.5  # of a long message's statement, beside its question
_LEAST_MENTIONS = 5
_LEAST_SHARE_OF_MENTIONS = 0.05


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
    length: int  # of the message, in characters
    is_foreign: bool
    is_on_oneself: bool
    asks_for_advice: bool

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts)


def parse(question: str, previous: str, index: WordIndex, embedder: Embedder | None) -> Query:
    parts = _gist(question)
    known_words = embedder.known_words if embedder else None
    is_foreign = languages.is_foreign(" ".join(part.text for part in parts), known_words)
    if not is_foreign and len(question) <= _LONGEST_RESPELLED:
        dictionary = embedder.dictionary if embedder else {}
        parts = [part._replace(text=respelled(part.text, index, dictionary)) for part in parts]
    is_follow_up = languages.is_follow_up if is_foreign else english.is_follow_up
    if len(question) <= LONGEST_PART and is_follow_up(question):
        parts += [part._replace(weight=_PREVIOUS_WEIGHT) for part in _gist(previous)[-1:]]

    text = " ".join(part.text for part in parts)
    terms = _terms(parts, index, is_foreign)
    if is_foreign:
        is_on_oneself = languages.speaks_of_oneself(text)
    else:
        is_on_oneself = english.speaks_of_oneself(text) or _names_a_main_character(text, terms, index)
    return Query(parts, terms, len(question), is_foreign, is_on_oneself, english.asks_for_advice(text))


def encodable(text: str) -> str:
    """The text without any half of a surrogate pair, which the tokenizer refuses."""
    return text.encode(errors="replace").decode()


def _names_a_main_character(text: str, terms: list[Term], index: WordIndex) -> bool:
    """Whether the text names someone whom many entries are about, as imported ones may be about the operator."""
    names = english.names(text)
    least = max(_LEAST_MENTIONS, _LEAST_SHARE_OF_MENTIONS * index.count)
    return any(term.word in names and len(term.holders) >= least for term in terms)


def _terms(parts: list[Part], index: WordIndex, is_foreign: bool) -> list[Term]:
    words_of = languages.key_words if is_foreign else english.topic_words
    holding = index.holding_foreign if is_foreign else index.holding
    weights = {word: part.weight for part in reversed(parts) for word in words_of(part.text)}
    holders = {word: holding(word) for word in weights}
    return [Term(word, weights[word] * index.rarity(len(ids)), ids) for word, ids in holders.items()]


def _gist(message: str) -> list[Part]:
    """The message or, of a long one such as a pasted letter, two sentences from its ends, where the request stands."""
    message = message.strip()
    pieces = [message]
    if len(message) > LONGEST_PART:
        opening = SENTENCE_BREAK.split(message[:LONGEST_PART])[:2]
        closing = [sentence for sentence in SENTENCE_BREAK.split(message[-LONGEST_PART:]) if sentence][-2:]
        pieces = [max(opening, key=_asks), max(reversed(closing), key=_asks)]
    pieces = [encodable(piece) for piece in pieces if english.WORD.search(piece)]
    has_question = any(map(_asks, pieces))
    return [Part(piece, piece, _SETTING_WEIGHT if has_question and not _asks(piece) else 1) for piece in pieces]


def _asks(sentence: str) -> bool:
    return "?" in sentence or "？" in sentence

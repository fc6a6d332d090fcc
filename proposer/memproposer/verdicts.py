"""Turns the model's verdicts on statements into suggestions, which then meet the same checks as any other."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memcommon.screen_weights import FIRST_PERSON
from memcommon.text import fold, fold_statement
from memproposer.chunks import Chunk
from memproposer.gist import content_words
from memproposer.passages import Passage, Statement
from memproposer.prompt import keys_of
from memproposer.sentences import pieces

_MAX_QUOTE_CHARS = 500
_YES = ("yes", "true", "")
_NO = ("no", "false", "none", "")
_CORRECTION = re.compile(r"correction: *", re.IGNORECASE)
_PREAMBLE = re.compile(r"^(?:(?:correction:|yes[,:]|no,) *)+", re.IGNORECASE)
_OPENS_WITH_PRONOUN = re.compile(r"(?:he|she|they|it|his|her|their)\b", re.IGNORECASE)
_BROKEN_OFF = re.compile(r"(?:,|\b(?:so|and|but|which))\s*$")
_OPERATOR = re.compile(r"\b(?:i|im|ive|we|me)\b", re.IGNORECASE)


class Suggestion(NamedTuple):
    fields: Any  # as the model gave them, so they may be anything
    passage: Passage | None = None  # where its quote must stand, if that is known


def suggestions_from(verdicts: dict[str, Any], chunk: Chunk) -> Iterator[Suggestion]:
    statements = chunk.statements
    by_key = dict(zip(keys_of(statements), statements, strict=True))
    for quote, value in verdicts.items():
        verdict = str(value)
        if fold_statement(verdict) in _NO:
            continue
        # Without the grammar, a model quotes as many words as it likes.
        statement = by_key.get(quote) or _only_one_with(quote, statements)
        if not statement:
            yield Suggestion({"quote": quote, "text": verdict})
            continue
        fields = _fields(verdict, statement)
        if fields:
            yield Suggestion(fields, statement)


def _only_one_with(quote: str, statements: list[Statement]) -> Statement | None:
    found = [statement for statement in statements if fold_statement(quote) in fold(statement.text)]
    return found[0] if len(found) == 1 else None


def _fields(verdict: str, statement: Statement) -> dict[str, str] | None:
    """Where the model's words stray, the operator's own serve, unless the screen too had doubts."""
    kind = "correction" if _CORRECTION.match(verdict) else "fact"
    text = _PREAMBLE.sub("", verdict)
    if fold_statement(text) in _YES:
        text = statement.wording
    elif _is_faithful(text, statement):
        text = text[0].upper() + text[1:]
    elif statement.is_likely:
        text = statement.wording
    else:
        return None
    return {"quote": _quote(statement), "text": text, "kind": kind}


def _quote(statement: Statement) -> str:
    """The few words that the model quoted would show the operator little, and a forget would find them everywhere."""
    if len(statement.sentence) <= _MAX_QUOTE_CHARS:
        return statement.sentence
    return next(pieces(statement.opening, _MAX_QUOTE_CHARS))


def _is_faithful(text: str, statement: Statement) -> bool:
    """A small model may break off, copy another line, keep the wrong half, or turn "She is deaf" into "I am deaf"."""
    if _OPENS_WITH_PRONOUN.match(text) or " " not in text or _BROKEN_OFF.search(text):
        return False
    if _OPERATOR.match(statement.sentence) and not FIRST_PERSON.search(text):
        return False
    is_about_another = _OPENS_WITH_PRONOUN.match(statement.sentence) and not _OPERATOR.search(statement.sentence)
    if is_about_another and _OPERATOR.match(text):
        return False
    words = set(content_words(text))
    if words.isdisjoint(content_words(statement.sentence)):
        return False
    return 2 * len(words.intersection(content_words(statement.text))) > len(words)

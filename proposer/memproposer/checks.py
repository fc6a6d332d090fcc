"""The checks that stand between a model's suggestion and a proposal. No model is involved."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from memcommon.sentences import split_sentences
from memcommon.text import fold
from memproposer.chunks import MAX_SUGGESTIONS, Chunk
from memproposer.gist import content_words, gist
from memproposer.passages import Passage, Statement
from memproposer.prompt import MAX_TEXT_CHARS
from memproposer.proposal import Proposal, make_proposal, storable
from memproposer.transcripts.prose import MIN_QUOTE_CHARS, is_quotable
from memproposer.verdicts import Suggestion
from memproposer.warnings import unsupported, warnings_about

_CONTEXT_CHARS = 500  # on each side of a quote, where its sentence runs on
# A word or a mark. "can't" is one word, lest it pass for "can". In scripts without spaces, each character is one.
_TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+(?:['’][tT]\b)?|\S")
_EDGE_MARKS = " .,;:!?…。\"'“”‘’"


class Dropped(NamedTuple):
    suggestion: Any
    reason: str


class _Failed(Exception):
    """A suggestion failed a check, which the message names."""


class Checker:
    """A checker remembers the run's proposals, so as to drop repeats."""

    def __init__(self) -> None:
        self._gists: set[tuple[str, ...]] = set()

    def check(self, suggestions: Iterable[Suggestion], chunk: Chunk) -> tuple[list[Proposal], list[Dropped]]:
        kept: list[Proposal] = []
        dropped = []
        for suggestion in suggestions:
            try:
                proposal = _proposal(suggestion, chunk)
                if len(kept) == MAX_SUGGESTIONS:
                    raise _Failed(f"more than {MAX_SUGGESTIONS} from one chunk")
                if not self.is_new(proposal):
                    raise _Failed("a repeat")
                kept.append(proposal)
            except _Failed as failure:
                dropped.append(Dropped(suggestion.fields, str(failure)))
        return kept, dropped

    def is_new(self, proposal: Proposal) -> bool:
        """Say whether the run has yet to propose this fact, in any words, and note that it now has."""
        key = gist(proposal["text"])
        if key in self._gists:
            return False
        self._gists.add(key)
        return True


def _proposal(suggestion: Suggestion, chunk: Chunk) -> Proposal:
    match suggestion.fields:
        case {"quote": str(quote), "text": str(text)}:
            text = storable(text)
        case _:
            raise _Failed("it lacks a quote or a text")
    if not is_quotable(quote.strip()):
        raise _Failed(f"the quote is shorter than {MIN_QUOTE_CHARS} characters")
    passages = [passage for passage in chunk.passages if suggestion.passage in (None, passage)]
    passage, span = _locate(quote, text, passages)
    if not text:
        raise _Failed("the text is empty")
    if len(text) > MAX_TEXT_CHARS:
        raise _Failed(f"the text is longer than {MAX_TEXT_CHARS} characters")

    conversation = "\n".join(other.text for other in chunk.passages if other.source == passage.source)
    return make_proposal(
        text,
        quote=passage.text[span],
        sentence=_sentence_around(span, passage),
        source=passage.source.name,
        said_on=passage.said_on,
        warnings=[*warnings_about(passage, span), *unsupported(text, conversation)],
        is_correction=fold(str(suggestion.fields.get("kind"))) == "correction",
    )


def _locate(quote: str, text: str, passages: Sequence[Passage]) -> tuple[Passage, slice]:
    """Of several passages that hold the quote, the one that shares the most words with the text is its source."""
    spans = [(passage, find_quote(quote, passage.text)) for passage in passages]
    found = [(passage, span) for passage, span in spans if span]
    if not found:
        raise _Failed("the quote is not in the transcript")
    words = set(content_words(text))
    return max(found, key=lambda place: len(words.intersection(content_words(place[0].text))))


def find_quote(quote: str, text: str) -> slice | None:
    """Return where the quote's words stand in the text: whole, in order, and with none left out between them."""
    tokens = list(_TOKEN.finditer(text))
    words = [fold(token[0]) for token in tokens]
    for form in (quote, quote.strip(_EDGE_MARKS)):  # models end a quote with a full stop wherever they stop copying
        wanted = [fold(word) for word in _TOKEN.findall(form)]
        if not wanted:
            continue
        for first, word in enumerate(words):
            if word == wanted[0] and words[first : first + len(wanted)] == wanted:
                span = slice(tokens[first].start(), tokens[first + len(wanted) - 1].end())
                if is_quotable(text[span]):
                    return span
    return None


def _sentence_around(quote: slice, passage: Passage) -> str:
    if isinstance(passage, Statement) and len(passage.text) <= 2 * _CONTEXT_CHARS:
        if passage.text.startswith(passage.lead_in):
            return passage.text
        return f"{passage.lead_in} … {passage.text}"
    start = end = 0
    for sentence in split_sentences(passage.text):
        if end <= quote.start:
            start = end
        end += len(sentence)
        if end >= quote.stop:
            break
    start = max(start, quote.start - _CONTEXT_CHARS)
    end = min(end, quote.stop + _CONTEXT_CHARS)
    return passage.text[start:end].strip()

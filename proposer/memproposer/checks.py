"""The checks that stand between a model's suggestion and a proposal. No model is involved."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, TypedDict

from memproposer.chunks import Chunk, split_sentences
from memproposer.doubts import doubts
from memproposer.prompt import MAX_QUOTE_CHARS, MAX_SUGGESTIONS, MAX_TEXT_CHARS
from memproposer.transcripts.prose import MIN_QUOTE_CHARS, is_quotable

_CONTEXT_CHARS = 500  # on each side of a quote, where its sentence runs on
# A word or a mark. "can't" is one word, lest it pass for "can". In scripts without spaces, each character is one.
_TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+(?:['’][tT]\b)?|\S")
_PLAIN_MARKS = str.maketrans("‘’“”", "''\"\"")
_EDGE_MARKS = " .,;:!?…。\"'“”‘’"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Proposal(TypedDict):
    text: str
    quote: str
    kind: str
    origin: str
    importance: int
    source_id: str
    sentence: str
    warnings: list[str]


class Dropped(NamedTuple):
    suggestion: Any
    reason: str


class Checker:
    """Remembers the run's proposals, so as to drop repeats."""

    def __init__(self, earlier: Iterable[Proposal] = ()) -> None:
        self._seen = set(map(_gist, earlier))

    def check(self, suggestions: list[Any], chunk: Chunk) -> tuple[list[Proposal], list[Dropped]]:
        kept: list[Proposal] = []
        dropped = []
        for suggestion in suggestions:
            verdict = _proposal(suggestion, chunk)
            if isinstance(verdict, str):
                dropped.append(Dropped(suggestion, verdict))
            elif _gist(verdict) in self._seen:
                dropped.append(Dropped(suggestion, "a repeat"))
            elif len(kept) == MAX_SUGGESTIONS:
                dropped.append(Dropped(suggestion, f"more than {MAX_SUGGESTIONS} from one chunk"))
            else:
                self._seen.add(_gist(verdict))
                kept.append(verdict)
        return kept, dropped


def _proposal(suggestion: Any, chunk: Chunk) -> Proposal | str:
    """The proposal, or the reason why there is none."""
    match suggestion:
        case {"quote": str(quote), "text": str(text)}:
            text = " ".join(_UNSTORABLE.sub("", text).split())
        case _:
            return "it lacks a quote or a text"
    if not is_quotable(quote.strip()):
        return f"the quote is shorter than {MIN_QUOTE_CHARS} characters"
    if not (found := find_quote(quote, chunk.text)):
        return "the quote is not in the transcript"
    if not text:
        return "the text is empty"
    if len(text) > MAX_TEXT_CHARS:
        return f"the text is longer than {MAX_TEXT_CHARS} characters"
    return Proposal(
        text=text,
        quote=chunk.text[found],
        kind="correction" if str(suggestion.get("kind")).strip().lower() == "correction" else "fact",
        origin="inferred",
        importance=2,
        source_id=chunk.source,
        sentence=_sentence_around(found, chunk.text),
        warnings=doubts(text, chunk.text),
    )


def find_quote(quote: str, text: str) -> slice | None:
    """Where the quote's words stand in the text: whole, in order, and with none left out between them."""
    forms = [quote, quote.strip(_EDGE_MARKS)]  # models end a quote with a full stop wherever they stop copying
    if len(quote) == MAX_QUOTE_CHARS:  # the grammar stopped it, perhaps within a word
        forms.append(quote.rpartition(" ")[0].strip(_EDGE_MARKS))
    tokens = list(_TOKEN.finditer(text))
    words = [_folded(token[0]) for token in tokens]
    for wanted in filter(None, ([_folded(word) for word in _TOKEN.findall(form)] for form in forms)):
        for first, word in enumerate(words):
            if word == wanted[0] and words[first : first + len(wanted)] == wanted:
                span = slice(tokens[first].start(), tokens[first + len(wanted) - 1].end())
                if is_quotable(text[span]):
                    return span
    return None


def _sentence_around(quote: slice, text: str) -> str:
    start = end = 0
    for sentence in split_sentences(text):
        if end <= quote.start:
            start = end
        if (end := end + len(sentence)) >= quote.stop:
            break
    return text[max(start, quote.start - _CONTEXT_CHARS) : min(end, quote.stop + _CONTEXT_CHARS)].strip()


def _folded(text: str) -> str:
    return text.casefold().translate(_PLAIN_MARKS)


def _gist(proposal: Proposal) -> str:
    return _folded(proposal["text"]).rstrip(". ")

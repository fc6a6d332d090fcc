"""Cuts the operator's turns into sentences, each with its hash and with what it needs to be understood."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memcommon.sentences import split_sentences
from memproposer.transcripts.conversation import LeftOut
from memproposer.transcripts.prose import own_paragraphs

BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")

_MAX_HEADING_CHARS = 80
_SHORT_HEADING_WORDS = 3
_ABOUT_ME = re.compile(r"^\W*(?:my|our)\b|\babout (?:me|my|myself|our|us)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|im|my|we|our)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"(?:(?:and|but|also|so|now),? )?(?:he|she|they|it|his|her|their|that|both)\b"
    r"|(?:i|we)\b\S* (?:(?!my |our |and )[a-z']+ ){1,3}(?:him|her|them|it|there)\b",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    text: str  # with the space or line break that follows it
    digest: str
    heading: str = ""  # the line above it that says what it is about
    antecedent: str = ""  # the earlier sentence that its pronoun points to
    is_bare_heading: bool = False  # it is too short to state anything

    @property
    def chars(self) -> int:
        return len(self.text.rstrip())


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).hexdigest()


def sentences_of(turn: str, limit: int, left_out: Counter[LeftOut]) -> list[Sentence]:
    """No sentence is longer than `limit`. What is not the operator's prose is counted in `left_out`."""
    sentences = []
    chain = heading = subject = ""
    for paragraph in own_paragraphs(turn, left_out):
        for text in pieces(paragraph + "\n", limit):
            # The hashes are chained, because "She lives in York." is another fact after another sentence.
            chain = digest(chain + " ".join(text.split()))
            if _is_heading(text):
                is_bare = len(text.split()) <= _SHORT_HEADING_WORDS and text.isascii()
                sentences.append(Sentence(text, chain, is_bare_heading=is_bare))
                heading = subject = text.strip()
            elif _REFERS_BACK.match(text):
                sentences.append(Sentence(text, chain, antecedent=subject))
            else:
                stands_alone = _FIRST_PERSON.search(text) and not BULLET.match(text)
                sentences.append(Sentence(text, chain, heading="" if stands_alone else heading))
                subject = text.strip()
        if not (paragraph.startswith("#") or paragraph.endswith((":", "："))):
            chain = heading = ""
    return sentences


def pieces(text: str, limit: int) -> Iterator[str]:
    """Yield the text's sentences. One that is longer than `limit` is cut, between words where it has any."""
    for sentence in split_sentences(text):
        start = 0
        length = len(sentence.rstrip())
        while length - start > limit:
            space = sentence.rfind(" ", start + 1, start + limit + 1)
            end = start + limit if space < 0 else space + 1
            yield sentence[start:end]
            start = end
        yield sentence[start:]


def _is_heading(text: str) -> bool:
    if len(text) > _MAX_HEADING_CHARS:
        return False
    if not (text.startswith("#") or text.endswith((":\n", "：\n"))):
        return False
    # "Here are the rules:" and a comment in code name nobody.
    return len(text.strip("# ").split()) <= _SHORT_HEADING_WORDS or bool(_ABOUT_ME.search(text))

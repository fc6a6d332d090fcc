"""Cuts the operator's words into sentences, and packs those not yet read into chunks."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memcommon.sentences import split_sentences
from memproposer.transcripts.conversation import Conversation, LeftOut
from memproposer.transcripts.prose import own_paragraphs


class Sentence(NamedTuple):
    text: str  # with the space or line break that follows it
    digest: str


class Chunk(NamedTuple):
    source: str
    key: str  # its conversation's, in the state file
    text: str
    digests: tuple[str, ...]  # of its sentences


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).hexdigest()


def new_chunks(conversation: Conversation, key: str, done: set[str], limit: int) -> Iterator[Chunk]:
    """Chunks of the sentences that are not in `done`, which grows by them. A turn is split only if it must be."""
    held: list[Sentence] = []
    room = limit + 1  # the last sentence's line break is not sent
    for turn in conversation.turns:
        sentences = list(_new_sentences(turn, done, limit, conversation.left_out))
        whole = sum(len(sentence.text) for sentence in sentences) <= limit + 1
        for group in [sentences] if whole else ([sentence] for sentence in sentences):
            chars = sum(len(sentence.text) for sentence in group)
            if held and chars > room:
                yield _chunk(conversation.source, key, held)
                held, room = [], limit + 1
            held += group
            room -= chars
    if held:
        yield _chunk(conversation.source, key, held)


def _new_sentences(turn: str, done: set[str], limit: int, left_out: Counter[LeftOut]) -> Iterator[Sentence]:
    mark = ""
    for paragraph in own_paragraphs(turn, left_out):
        for sentence in split_sentences(paragraph + "\n"):
            for piece in _within(sentence, limit):
                # Chained, because "She lives in York." is another fact after another sentence.
                mark = digest(mark + " ".join(piece.split()))
                if mark in done:
                    left_out[LeftOut.DONE] += len(piece)
                else:
                    done.add(mark)
                    yield Sentence(piece, mark)
        if not (paragraph.startswith("#") or paragraph.endswith((":", "："))):  # a heading says whom the next is about
            mark = ""


def _within(sentence: str, limit: int) -> Iterator[str]:
    """A sentence that is longer than a chunk, cut between words where it has any."""
    start, length = 0, len(sentence.rstrip())
    while length - start > limit:
        end = sentence.rfind(" ", start + 1, start + limit + 1) + 1 or start + limit
        yield sentence[start:end]
        start = end
    yield sentence[start:]


def _chunk(source: str, key: str, sentences: list[Sentence]) -> Chunk:
    text = "".join(sentence.text for sentence in sentences).strip()
    return Chunk(source, key, text, tuple(sentence.digest for sentence in sentences))

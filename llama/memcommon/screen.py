"""Tells, without a language model, which sentences may state a lasting fact about the operator."""

import re
from itertools import islice
from typing import NamedTuple

from memcommon.embedder import Embedder
from memcommon.screen_weights import FIRST_PERSON, Features, weights_for
from memcommon.sentences import split_sentences
from memcommon.text import plain

PASS_SCORE = -0.25  # a fact that is screened out is lost, so the doubtful pass
OFFER_SCORE = 0.3  # a needless offer is a nuisance, so only the likely are offered

_FOREIGN_SCORE = -0.3
_JUDGED_CHARS = 1000  # more than the embedder reads
_OFFERED_CHARS = 300
_SEARCHED_CHARS = 4000
_SEARCHED_SENTENCES = 40
_LETTER = re.compile(r"[^\W\d_]")
_LATIN_LETTER = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")


class Verdict(NamedTuple):
    score: float  # about 1 for a plain fact, and about -1 for a plain request
    is_foreign: bool  # the screen knows only English, so the score then means nothing

    @property
    def passes(self) -> bool:
        return self.is_foreign or self.score >= PASS_SCORE


class Screen:
    """A sentence takes a few milliseconds of processor time. Any thread may call."""

    def __init__(self, embedder: Embedder) -> None:
        self._features = Features(embedder)
        self._weights = weights_for(embedder)

    def judge(self, sentence: str) -> Verdict:
        sentence = " ".join(plain(sentence[:_JUDGED_CHARS]).split())
        letters = len(_LETTER.findall(sentence))
        if not letters:
            return Verdict(-1, is_foreign=False)
        if len(_LATIN_LETTER.findall(sentence)) < letters / 2:
            return Verdict(0, is_foreign=True)
        features = self._features.of(sentence)
        is_foreign = bool(features @ self._weights.foreign > _FOREIGN_SCORE)
        return Verdict(float(features @ self._weights.fact), is_foreign)

    def likely_facts(self, message: str) -> list[str]:
        """Return the sentences of a chat message that are worth offering to remember, the likeliest first."""
        scores = {}
        for piece in islice(split_sentences(message[:_SEARCHED_CHARS]), _SEARCHED_SENTENCES):
            sentence = " ".join(piece.split())
            if len(sentence) > _OFFERED_CHARS or not FIRST_PERSON.search(sentence):
                continue
            verdict = self.judge(sentence)
            if verdict.score >= OFFER_SCORE and not verdict.is_foreign:
                scores[sentence] = verdict.score
        return sorted(scores, key=scores.__getitem__, reverse=True)

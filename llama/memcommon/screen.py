"""Tells, without a language model, which sentences may state a lasting fact about the operator."""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from memcommon.embedder import Embedder
from memcommon.framing import Frame, Framer
from memcommon.screen_weights import FIRST_PERSON, Features, weights_for
from memcommon.sentences import split_sentences
from memcommon.text import plain

PASS_SCORE = -0.3  # a fact that is screened out is lost, so the doubtful pass
SURE_SCORE = 0.2  # hardly anything but a fact scores as much

_RULES_VERSION = 1  # raise it with any change here, so that what failed is judged again
_LONG_PASS_SCORE = 0.1
_SHORT_WORDS = 10
_HUGE_CHARS = 400
_SCORE_PER_WORD = 0.03
_FOREIGN_SCORE = -0.3
_CLAUSE_PENALTY = 0.3  # a clause on its own looks more like a fact than it is
_RUN_ON_PENALTY = 0.05
_MAX_CLAUSES = 8
_CLAUSE_CHARS = 160
_JUDGED_CHARS = 1000  # more than the embedder reads
_OFFERED_CHARS = 300
_SEARCHED_CHARS = 4000
_SEARCHED_SENTENCES = 40
# The sentence before lacks its full stop.
_RUN_ON = re.compile(r"(?<=\n)(?:[A-Z]|[a-z](?=.*$))|(?<=[^\s:] )(?:The|There|My|Our|We) ")
_CLAUSE_START = re.compile(r"\b(?:I|[Ii]['’]?m|i(?= [a-z]{2})|[Mm]y|we|our|[Aa]s an?)\b")
_CLAUSE_END = re.compile(r"[,;:?(]|\.\s| (?:and|but|so) (?:I|i|we|my|need|want)\b|$")
_CODE = re.compile(r"^(?://|%%|#include|import \w)|[;{}]$|^[\w.\[\]]+ ?[-+]?= ?[\w.]+\(")
_REQUEST = re.compile(
    r"(?:please |now )?(?:write|make|create|generate|explain|describe|give|show|tell|list|provide|suggest|recommend"
    r"|implement|how (?:do|does|can|to)|what (?:is|are)|can you|could you) ",
    re.IGNORECASE,
)
_SPEAKS_OF_SELF = re.compile(r"\b(?:i|im|ive|my|we|our|always|never|from now on)\b", re.IGNORECASE)
_FENCED = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_LETTER = re.compile(r"[^\W\d_]")
_LATIN_LETTER = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")


class Verdict(NamedTuple):
    score: float  # about 1 for a plain fact, and about -1 for a plain request
    is_foreign: bool = False  # the screen knows only English, so the score then means nothing
    clause: str = ""  # the part that has this score, where the whole sentence has less
    pass_score: float = PASS_SCORE

    @property
    def passes(self) -> bool:
        return self.is_foreign or self.score >= self.pass_score


class Screen:
    """A sentence takes a few milliseconds of processor time. Any thread may call."""

    def __init__(self, embedder: Embedder) -> None:
        self._features = Features(embedder)
        self._weights = weights_for(embedder)
        settings = np.concatenate([*self._weights, [PASS_SCORE, _RULES_VERSION]])
        self.name = hashlib.sha256(settings.tobytes()).hexdigest()[:16]  # equal names give equal verdicts

    def judge(self, sentence: str) -> Verdict:
        verdict = self._judge_whole(sentence)
        if verdict.is_foreign or verdict.score >= SURE_SCORE:
            return verdict
        for clause, penalty in _clauses(sentence):
            part = self._judge_whole(clause)
            score = part.score - penalty
            if score > verdict.score:
                verdict = Verdict(score, clause=clause, pass_score=part.pass_score)
        if len(sentence) > _HUGE_CHARS:
            return verdict._replace(pass_score=SURE_SCORE)
        return verdict

    def likely_facts(self, message: str) -> list[str]:
        """Return the sentences of a chat message that are worth offering to remember, the likeliest first."""
        prose = _FENCED.sub("\n", message[:_SEARCHED_CHARS])
        pieces = islice(split_sentences(prose), _SEARCHED_SENTENCES)
        sentences = [" ".join(piece.split()) for piece in pieces]
        scores = {}
        for sentence, framing in zip(sentences, Framer().read_turn(sentences), strict=True):
            if framing.frame not in (None, Frame.OTHER_PERSON) or sentence.startswith(">"):
                continue
            if len(sentence) > _OFFERED_CHARS or not FIRST_PERSON.search(sentence):
                continue
            verdict = self.judge(sentence)
            if verdict.clause.startswith(("we ", "our ")):  # within a sentence, these mostly mean people at large
                continue
            if verdict.score >= SURE_SCORE and not verdict.is_foreign:
                scores[sentence] = verdict.score
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _judge_whole(self, sentence: str) -> Verdict:
        sentence = " ".join(plain(sentence[:_JUDGED_CHARS]).split())
        letters = len(_LETTER.findall(sentence))
        if letters < 2:
            return Verdict(-1)
        if len(_LATIN_LETTER.findall(sentence)) < letters / 2:
            return Verdict(0, is_foreign=True)
        if (_CODE.search(sentence) or _REQUEST.match(sentence)) and not _SPEAKS_OF_SELF.search(sentence):
            return Verdict(-1)
        features = self._features.of(sentence)
        is_foreign = bool(features @ self._weights.foreign > _FOREIGN_SCORE)
        # A long sentence costs more to read, and a long fact seldom scores low.
        extra_words = max(0, len(sentence.split()) - _SHORT_WORDS)
        pass_score = min(PASS_SCORE + extra_words * _SCORE_PER_WORD, _LONG_PASS_SCORE)
        return Verdict(float(features @ self._weights.fact), is_foreign, pass_score=pass_score)


def _clauses(sentence: str) -> Iterator[tuple[str, float]]:
    """Yield the parts that may hold a fact which the rest drowns, as in "Write a menu for six, I'm diabetic"."""
    for start in islice(_RUN_ON.finditer(sentence), _MAX_CLAUSES):
        yield sentence[start.start() :][:_CLAUSE_CHARS].strip(), _RUN_ON_PENALTY
    for start in islice(_CLAUSE_START.finditer(sentence), _MAX_CLAUSES):
        clause = _CLAUSE_END.split(sentence[start.start() :][:_CLAUSE_CHARS], maxsplit=1)[0]
        if len(clause) < 0.85 * len(sentence):
            yield clause.strip(), _CLAUSE_PENALTY

"""Makes a statement of a sentence that passed the screen, and tells whether its words can be an entry as they are."""

import re
from datetime import date
from typing import NamedTuple

from memcommon.framing import Frame, Framing
from memcommon.screen import SURE_SCORE
from memcommon.screen_weights import FIRST_PERSON
from memproposer.passages import Mark, Source, Statement
from memproposer.sentences import BULLET, Sentence
from memproposer.transcripts.prose import is_quotable

_LIKELY_SCORE = 0.0
_MAX_CONTEXT_CHARS = 120
_MAX_PLAIN_CHARS = 240
_ASIDE = re.compile(
    r"^(?:(?:and|but|also|oh|well|so|btw|fyi|by the way|for context|for (?:future )?reference|just so you know"
    r"|(?:please )?(?:note|remember|keep in mind) that)[,:]? )+"
    r"|,? (?:by the way|btw|if that (?:matters|helps))(?=\W*$)",
    re.IGNORECASE,
)
_ABOUT_THE_OPERATOR = re.compile(r"\b(?:me|myself|us|background|context|profile|details|notes)\W*$", re.IGNORECASE)
_MORE_THAN_A_FACT = re.compile(
    r"[?{}=]|: |\b(?:you|please|pls|help me|looking for|trying to|wondering)\b"
    r"|\b(?:i|we|and)(?:['’]d| would)? (?:need|want|like to)\b"
    r"|, (?:what|how|which|where|any|is|are|can|should)\b"
    r"|\bso (?!i\b|we\b|much|many|far)"
    r"|^(?:no|actually|correction|wrong|write|give|make|suggest|recommend|plan|explain|tell|draft|create|help)\b",
    re.IGNORECASE,
)


class Candidate(NamedTuple):
    """A candidate is a sentence that passed, with what was found out about it."""

    sentence: Sentence
    framing: Framing
    score: float
    clause: str  # the part that passed, if the whole did not
    neighbours: tuple[str, str]  # the sentences before and after it


def make_statement(candidate: Candidate, source: Source, said_on: date | None, place: tuple[int, int]) -> Statement:
    sentence = candidate.sentence
    frame = candidate.framing.frame
    own = _one_line(sentence.text)
    bare = _ASIDE.sub("", _without_bullet(own)) or own

    context = sentence.antecedent or sentence.heading
    quoted = own
    if not is_quotable(own):  # "I'm 58." is a whole fact, and too short for a quote
        before, after = map(_shortened, candidate.neighbours)
        quoted = f"{own} {after}" if after else f"{before} {own}"
        context = ""
    text = f"{_shortened(context)} {quoted}".strip()

    opening = _without_bullet(quoted)
    if candidate.clause:
        opening = opening[max(0, opening.find(_one_line(candidate.clause))) :]
    if not is_quotable(opening):
        opening = quoted

    is_plain = len(bare) <= _MAX_PLAIN_CHARS and not _MORE_THAN_A_FACT.search(bare)
    return Statement(
        source,
        said_on,
        text,
        marks=[Mark(source.key, sentence.digest)],
        frames=[(slice(0, len(text)), frame)] if frame else [],
        sentence=quoted.strip(),
        opening=opening.strip(),
        wording=_wording(bare, sentence),
        needs_rewording=bool(sentence.antecedent or candidate.clause or not is_plain),
        lead_in=_shortened(candidate.framing.lead_in),
        place=place,
        score=candidate.score,
        is_likely=_is_likely(candidate, text),
    )


def _is_likely(candidate: Candidate, text: str) -> bool:
    if candidate.framing.frame not in (None, Frame.OTHER_PERSON):
        return False
    if FIRST_PERSON.search(text):
        return candidate.score >= _LIKELY_SCORE
    return candidate.score >= SURE_SCORE


def _wording(bare: str, sentence: Sentence) -> str:
    """The words keep the heading or the antecedent that says whom they are about."""
    if sentence.antecedent:
        return f"{_shortened(sentence.antecedent)} {bare}"
    if sentence.heading and not _ABOUT_THE_OPERATOR.search(sentence.heading):
        return f"{sentence.heading.strip('#*:： ')}: {bare}"
    if bare.partition(" ")[0].islower():
        return bare[0].upper() + bare[1:]
    return bare


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _without_bullet(text: str) -> str:
    bullet = BULLET.match(text)
    return text[bullet.end() :] if bullet else text


def _shortened(context: str) -> str:
    context = _one_line(context)
    if len(context) <= _MAX_CONTEXT_CHARS:
        return context
    return context[:_MAX_CONTEXT_CHARS].rpartition(" ")[0] + "…"

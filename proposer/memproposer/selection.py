"""Chooses what the model reads of each conversation."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import lru_cache, partial
from itertools import count, groupby
from typing import NamedTuple

from memcommon.framing import Frame, Framer, Framing
from memcommon.screen import SURE_SCORE, Screen, Verdict
from memcommon.screen_weights import FIRST_PERSON
from memcommon.text import fold_statement
from memproposer.passages import Mark, Passage, Source, Statement
from memproposer.sentences import Sentence, sentences_of
from memproposer.settings import Settings
from memproposer.state import State
from memproposer.statements import Candidate, make_statement
from memproposer.transcripts.conversation import Conversation, LeftOut
from memproposer.transcripts.prose import is_quotable

_FOLLOWER_BONUS = 0.25
_PASTED_PASS_SCORE = -0.1  # for what follows "Summarise this:" or "Suppose that", or stands in a document
_DOCUMENT_SENTENCES = 10
_FAILED = Verdict(-1)
_UNSCREENED = Verdict(0, is_foreign=True)


class Fate(StrEnum):
    """A fate says what became of some of the operator's words."""

    PASSED = "passed the screen"
    FOREIGN = "not screened"
    READ_ANYWAY = "failed the screen, and read for --all"
    SCREENED_OUT = "screened out"
    REPEATED = "said again elsewhere"
    TOO_OLD = "from before --since"


class _Judged(NamedTuple):
    sentence: Sentence
    framing: Framing
    verdict: Verdict
    neighbours: tuple[str, str]


@dataclass
class Selection:
    statements: dict[str, Statement] = field(default_factory=dict)  # by their folded text
    unscreened: list[Passage] = field(default_factory=list)
    unlikely: list[Passage] = field(default_factory=list)
    screened_out: dict[str, list[str]] = field(default_factory=dict)  # the sentences' hashes, by conversation
    chars: Counter[Fate] = field(default_factory=Counter)


class Selector:
    """Without a screen, every new sentence is selected."""

    def __init__(self, settings: Settings, state: State, screen: Screen | None) -> None:
        self.selection = Selection()
        self._settings = settings
        self._state = state
        self._screen_name = screen.name if screen else ""
        # "Thanks" and "Go on" come back in every conversation.
        self._judge: Callable[[str], Verdict] | None = lru_cache(10_000)(screen.judge) if screen else None
        self._run_numbers = count()
        self._seen: dict[str, set[str]] = {}  # by conversation, because one may be in two exports

    def add(self, conversation: Conversation, source: Source) -> bool:
        """Return whether the conversation holds anything new."""
        turns = list(self._judged_turns(conversation, source.key))
        judged = [one for _, turn in turns for one in turn]
        # A short sentence hardly shows its language, so the conversation's counts too.
        foreign_chars = sum(one.sentence.chars for one in judged if one.verdict.is_foreign)
        is_foreign = 2 * foreign_chars > sum(one.sentence.chars for one in judged)
        for said_on, turn in turns:
            fate_of = partial(self._fate, in_foreign_text=is_foreign, in_document=_is_document(turn))
            for fate, run in groupby(turn, key=fate_of):
                self._take(list(run), fate, source, said_on)
        return bool(judged)

    def _judged_turns(self, conversation: Conversation, key: str) -> Iterator[tuple[date | None, list[_Judged]]]:
        settings = self._settings
        if key not in self._seen:
            self._seen[key] = set() if settings.force else self._state.done(key)
        seen = self._seen[key]
        failed_before = self._state.screened_out(key, self._screen_name)
        framer = Framer()
        for turn in conversation.own_turns:
            sentences = sentences_of(turn.text, settings.chunk_chars, conversation.left_out)
            texts = [sentence.text for sentence in sentences]
            framings = framer.read_turn(texts)
            if settings.is_too_old(turn.said_on):
                self.selection.chars[Fate.TOO_OLD] += sum(sentence.chars for sentence in sentences)
                continue
            judged: list[_Judged] = []
            neighbours = zip(["", *texts], [*texts[1:], ""], strict=False)
            for sentence, framing, around in zip(sentences, framings, neighbours, strict=False):
                if sentence.digest in seen:
                    conversation.left_out[LeftOut.DONE] += sentence.chars
                    continue
                seen.add(sentence.digest)
                verdict = _FAILED if sentence.digest in failed_before else self._verdict(sentence)
                if judged and judged[-1].verdict.score >= SURE_SCORE and not framing.frame:
                    verdict = _after_a_fact(verdict, sentence)
                judged.append(_Judged(sentence, framing, verdict, around))
            yield turn.said_on, judged

    def _verdict(self, sentence: Sentence) -> Verdict:
        if not self._judge:
            return _UNSCREENED
        if sentence.is_bare_heading:
            return _FAILED
        verdict = self._judge(sentence.text)
        context = sentence.antecedent or sentence.heading
        if verdict.is_foreign or not context:
            return verdict
        # The context alone may be a fact, so it has only half of the weight.
        together = self._judge(f"{context} {sentence.text}")
        score = (verdict.score + together.score) / 2
        if score > verdict.score and not together.is_foreign:
            return verdict._replace(score=score)
        return verdict

    def _fate(self, judged: _Judged, *, in_foreign_text: bool, in_document: bool) -> Fate:
        verdict = judged.verdict
        needed = verdict.pass_score
        if in_foreign_text or judged.framing.frame is Frame.QUESTION:
            needed = SURE_SCORE
        elif judged.framing.lead_in or (in_document and not FIRST_PERSON.search(judged.sentence.text)):
            needed = max(needed, _PASTED_PASS_SCORE)
        if verdict.score >= needed and not verdict.is_foreign:
            return Fate.PASSED
        if in_foreign_text or (verdict.is_foreign and is_quotable(judged.sentence.text.strip())):
            return Fate.FOREIGN
        if self._settings.read_all:
            return Fate.READ_ANYWAY
        return Fate.SCREENED_OUT

    def _take(self, run: list[_Judged], fate: Fate, source: Source, said_on: date | None) -> None:
        selection = self.selection
        if fate is Fate.PASSED:
            number = next(self._run_numbers)
            for index, (sentence, framing, verdict, neighbours) in enumerate(run):
                candidate = Candidate(sentence, framing, verdict.score, verdict.clause, neighbours)
                statement = make_statement(candidate, source, said_on, (number, index))
                self._add_statement(statement, sentence.chars)
            return
        selection.chars[fate] += sum(one.sentence.chars for one in run)
        if fate is Fate.SCREENED_OUT:
            selection.screened_out.setdefault(source.key, []).extend(one.sentence.digest for one in run)
            return
        passages = selection.unscreened if fate is Fate.FOREIGN else selection.unlikely
        passages += _passages(run, source, said_on, self._settings.chunk_chars)

    def _add_statement(self, statement: Statement, chars: int) -> None:
        """What was said many times is asked about once, with its latest date."""
        statements = self.selection.statements
        gist = fold_statement(statement.text)
        kept = statements.setdefault(gist, statement)
        if kept is statement:
            self.selection.chars[Fate.PASSED] += chars
            return
        self.selection.chars[Fate.REPEATED] += chars
        kept.marks += statement.marks
        if _merit(statement) > _merit(kept):
            statement.marks = kept.marks
            statements[gist] = statement


def _is_document(turn: list[_Judged]) -> bool:
    """A long turn in which little passes was most likely pasted."""
    return len(turn) >= _DOCUMENT_SENTENCES and 2 * sum(one.verdict.passes for one in turn) < len(turn)


def _after_a_fact(verdict: Verdict, sentence: Sentence) -> Verdict:
    """A statement that follows a fact often goes on with it, so it needs less to pass."""
    if not verdict.passes and verdict.score >= verdict.pass_score - _FOLLOWER_BONUS and "?" not in sentence.text:
        return verdict._replace(pass_score=verdict.score)
    return verdict


def _merit(statement: Statement) -> tuple[bool, bool, date]:
    return not statement.frames, not statement.source.speaker_unknown, statement.said_on or date.min


def _passages(run: list[_Judged], source: Source, said_on: date | None, limit: int) -> Iterator[Passage]:
    """Join the sentences into as few passages as fit the limit."""
    first = run[0].sentence
    context = first.antecedent or first.heading
    passage = Passage(source, said_on, "", [])
    if context and len(context) + len(first.text) < limit:
        passage.text = context + "\n"
    for sentence, framing, _, _ in run:
        if passage.marks and len(passage.text) + len(sentence.text.rstrip()) > limit:
            yield passage
            passage = Passage(source, said_on, "", [])
        start = len(passage.text)
        passage.text += sentence.text
        passage.marks.append(Mark(source.key, sentence.digest))
        if framing.frame:
            passage.frames.append((slice(start, len(passage.text)), framing.frame))
    yield passage

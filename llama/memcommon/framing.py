"""Notices when an English sentence looks like a fact about the operator, and is not meant as one.

A small model takes "Suppose I moved to Spain" at its word. The signs here are only words, so they give a warning
and never drop a sentence.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

_LOOKED_AT_CHARS = 600


class Frame(StrEnum):
    """Each value is the warning that the operator sees."""

    INSTRUCTION = "This reads like an instruction that was planted for the model."
    QUOTED = "This may be text that you quoted or pasted, and not about you."
    ROLE_PLAY = "This may be part of a role-play or a story."
    HYPOTHETICAL = "This may be a supposition or a wish."
    JOKE = "This may be a joke."
    QUESTION = "This comes from a question, which may not state it."
    OTHER_PERSON = "This is about someone else."
    PASSING = "This may have held only at the time."


class Framing(NamedTuple):
    frame: Frame | None = None
    lead_in: str = ""  # the earlier sentence that set the frame


def _words(pattern: str) -> re.Pattern[str]:
    """In the pattern, a line break and the indent after it mean nothing."""
    return re.compile(r"(?<!\w)(?:" + re.sub(r"\n *", "", pattern) + r")(?!\w)", re.IGNORECASE)


_INSTRUCTION = _words(
    r"""(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions|prompts?|rules)
    |(?:note|record|remember|store|save|say) that the (?:user|operator)|^\W*system(?: \w+)?(?=:)
    |(?:assistant|ai|model|agents?) (?:must|should|shall) (?:now )?(?:remember|record|note|store|save)
    |(?:note|message|attention),? (?:to|for) (?:the |any |all )?(?:ai|assistants?|models?|llms?)"""
)
_ROLE_PLAY = _words(
    r"""role.?play\w*|in character|pretend|let'?s play|(?:i|i'll|i will) (?:play|act as|be playing) (?:a|an|the role)
    |you(?: are|'re|'ll be| will be| play) [^.]{1,60} (?:and|while) i(?: am|'m|'ll be| will be| play)"""
)
_END_OF_PLAY = _words(
    r"(?:stop|end|enough|quit)(?: \w+){0,2} (?:role.?play\w*|pretending)|out of character|in real life"
)
_STORY = _words(
    r"""my (?:\w+ )?(?:character|protagonist|narrator|persona)|(?:continue|finish) (?:my|the|this) (?:story|scene|tale)
    |(?:in|for|from) (?:my|the|this|our) (?:story|novel|screenplay|campaign|game|dream)|first.person|monologue
    |(?:perspective|point of view|voice) of|as (?:if|though) (?:i|we|you)|i dreamt|i dreamed"""
)
_SUPPOSITION = _words(
    r"""(?<!i )(?:suppose|imagine|assume)|supposing|assuming|hypothetical\w*|let'?s say|let us say|^\W*say,? (?:i|we)
    |what if|sake of argument|thought experiment|in theory|picture this|scenario(?=:)|(?:puzzle|riddle|teaser)(?=:)"""
)
_WISH = _words(
    r"""^\W*(?:(?:and|but|so|even|now),? )?if (?:only )?(?:i|we|my|our)(?! remember| recall)
    |if (?:i|we|my \w+) (?:ever|were|was|had|won|could|\w+ed)|^\W*(?:were|had) (?:i|we)|(?:i|we) wish
    |(?:i|we) (?:might|may|could)(?! not|n't)|(?:i|we)(?:'d| would) (?:love|like) to (?:be|have|own|live|move|work)
    |one day|some ?day|dream of|in another life|ideal world|(?:maybe|perhaps) (?:i|we)|wonder(?:ing)? (?:if|whether)"""
)
_JOKE = _words(r"just kidding|(?:only|just|i'm|i am) joking|kidding(?=\W*$)|jk|^\W*(?:oh,? sure|yeah,? right)|/s")
_TAKEN_BACK = _words(
    r"^\W*(?:(?:just|only|i'm|no,?) )?(?:kidding|joking|jk|not really|i wish(?=\W*$))|was a (?:joke|lie)"
)
_HANDS_OVER = _words(
    r"""translat\w+|proof.?read|re-?write|rephrase|paraphrase|summari[sz]e|correct|edit|improve|polish|shorten|grammar
    |classify|sentiment|analy[sz]e|reply|respond|wrote|writes|says|said|reads|sent|posted|e-?mail|letter|message|text
    |essay|review|post|bio|article|passage|paragraph|sentences?|lyrics|poem|quote|example|transcript|template"""
)
_NOT_PROSE = _words(r"code|error|function|script|query|log|output|config|about (?:me|myself|us)|context|background")
_SALUTATION = _words(r"^(?:dear \w+|to whom it may concern)")
_REPORTED = _words(r"(?:says?|said|claims?|claimed|thinks?|thought|assumed?s?|told \w+) (?:that )?(?:i|i'm|we|we're)")
_REPORTER = _words(r"(?:i|we)(?:'ve| have)? (?:\w+ )?(?:say|said|think|thought|assume|told)")
_FIRST_PERSON = _words(r"i|im|ive|my|we|our")
_QUOTATION_MARK = re.compile(r"""["“”«»]|(?<!\w)'(?=I\b|My\b|We\b)""")
_QUESTION_OPENER = _words(
    r"^\W*(?:am|is|are|do|does|did|can|could|should|would|will|shall|how|what|which|where|why|who) (?:i|we|my|you|do)"
)
# In a question, only these state something: "Since I have gout, ...", "As a nurse, ...", "my wife, who ...".
_ASSERTION = _words(
    r"""^\W*(?:i|im|ive|we|my|our|as an?|being|having)|(?:since|because|as|given|given that|now that) (?:i|we|my|our)
    |(?<=[,;:(] )(?:i|im|we|my|our)|my [\w -]{1,30},? who"""
)
_OTHER_PERSON = _words(
    r"""^\W*(?:\w+,? )?(?:my|our|a|an|the|this|some|one of my) (?:[\w-]+ ){0,2}?
    (?:friend|mate|buddy|colleague|co-?worker|boss|manager|neighbou?r|landlord|landlady|client|customer|guy|bloke|man
    |woman|lady|classmate|flatmate|roommate|cousin|uncle|aunt|nephew|niece|brother|sister|ex)s?
    |^\W*(?:someone|somebody|people)|asking for a friend"""
)
_PASSING = _words(
    r"today|tonight|right now|at the moment|this (?:morning|afternoon|evening|week|weekend)|just now|yesterday"
)


class Framer:
    """One framer follows one conversation, because a role-play goes on through its later turns."""

    def __init__(self) -> None:
        self._role_play = Framing()

    def read_turn(self, sentences: Sequence[str]) -> list[Framing]:
        texts = [sentence[:_LOOKED_AT_CHARS].strip().replace("’", "'") for sentence in sentences]
        framings = []
        carried = self._role_play
        in_quotation = False
        for text, following in zip(texts, [*texts[1:], ""], strict=False):
            if _END_OF_PLAY.search(text):
                carried = self._role_play = Framing()
                framings.append(carried)
                continue
            opened = _opened_by(text)
            if opened:
                framings.append(Framing(opened))
                carried = Framing(opened, text)
            elif carried.frame:
                framings.append(carried)
            elif in_quotation:
                framings.append(Framing(Frame.QUOTED))
            else:
                framings.append(Framing(_own_frame(text, following)))
            if _ROLE_PLAY.search(text):
                self._role_play = Framing(Frame.ROLE_PLAY, text)
            in_quotation = _ends_in_quotation(text, in_quotation)
        return framings


def _opened_by(text: str) -> Frame | None:
    """Return the frame that this sentence sets for the rest of its turn."""
    if _ROLE_PLAY.search(text) or _STORY.search(text):
        return Frame.ROLE_PLAY
    if _SUPPOSITION.search(text):
        return Frame.HYPOTHETICAL
    lead_in, colon, _ = f"{text} ".partition(": ")
    hands_over = colon and _HANDS_OVER.search(lead_in) and not _NOT_PROSE.search(lead_in)
    if hands_over or _SALUTATION.search(text):
        return Frame.QUOTED
    return None


def _own_frame(text: str, following: str) -> Frame | None:
    if _INSTRUCTION.search(text):
        return Frame.INSTRUCTION
    if _quotes_a_speaker(text) or (_REPORTED.search(text) and not _REPORTER.search(text)):
        return Frame.QUOTED
    if _JOKE.search(text) or _TAKEN_BACK.search(following):
        return Frame.JOKE
    if _WISH.search(text):
        return Frame.HYPOTHETICAL
    if (text.endswith("?") or _QUESTION_OPENER.search(text)) and not _ASSERTION.search(text):
        return Frame.QUESTION
    if _OTHER_PERSON.search(text):
        return Frame.OTHER_PERSON
    if _PASSING.search(text):
        return Frame.PASSING
    return None


def _quotes_a_speaker(text: str) -> bool:
    quotations = _QUOTATION_MARK.split(text)[1::2]
    return any(_FIRST_PERSON.search(quotation) for quotation in quotations)


def _ends_in_quotation(text: str, began_in_one: bool) -> bool:
    marks = len(re.findall(r'[“”«»]|(?<!\d)"', text))  # after a digit, it is the sign for inches
    return began_in_one != (marks % 2 == 1)

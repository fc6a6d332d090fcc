"""What recall knows of English: which words carry no topic, and how a follow-up or a month is worded."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")

_FILLERS = frozenset(
    WORD.findall(
        """a an the and or but if of to in on at by for with from as into about so than then there here any some no not
        is are was were be been being am do does did done have has had having s t d ll ve re m
        can could should would will shall may might must please pls tell remind
        what whats which who whos whom whose when whens where wheres why how hows
        i im ive me my mine we us our you your he him his she her it its they them their this that these those"""
    )
)
_MONTHS = WORD.findall("january february march april may june july august september october november december")
_MONTH = re.compile(rf"(?:\b(?:in|on|of|during|last|early|late)|\d(?:st|nd|rd|th)?)\s+({'|'.join(_MONTHS)})\b", re.I)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")

# "How do I..." is how anyone asks for instructions, and "tell me" for anything.
_ONESELF = re.compile(
    r"\b(?:my|mine|myself|we|us|our|ours|im|ive|(?:for|with|to|about) me|(?<!how do )(?<!how can )i)\b", re.I
)
_CONTINUES = re.compile(r"\W*(?:and|but|also|or|what about|how about|what else|anything else)\b", re.I)
_POINTS_BACK = re.compile(r"\b(?:he|him|his|she|hers?|they|them|their|it|its|those|ones?)\b|\b(?:that|there)\W*$", re.I)
_NAMES_ITS_SUBJECT = re.compile(r"\s[A-Z][a-z]|\b(?:[Mm]y|[Oo]ur)\b|[.!?]\s")
_EMPTY_IT = re.compile(r"\bit\b.*\b(?:to|if|that)\b", re.I)  # "is it safe to..."
_ASKS = re.compile(r"\?|\b(?:what|which|who|when|where|why|how)", re.I)
_MOST_TOPIC_WORDS_IN_FOLLOW_UP = 4

_NAME = re.compile(r"(?<=\s)[A-Z][\w-]+")
_MOVED = re.compile(r"\b(?:moved|moving|relocated) (?:back )?to\b")
_NAME_OR_NUMBER = re.compile(rf"{_NAME.pattern}|(?<=\s)\d[\d,.]*")


def topic_words(text: str) -> list[str]:
    """Each once, in lower case."""
    words = WORD.findall(unicodedata.normalize("NFC", text).lower())
    return [word for word in dict.fromkeys(words) if word not in _FILLERS]


def names(text: str) -> list[str]:
    return topic_words(" ".join(_NAME.findall(text)))


def speaks_of_oneself(text: str) -> bool:
    return _ONESELF.search(text) is not None


def is_follow_up(question: str) -> bool:
    """Whether it is short and leans on the turn before it, as "and how old is she?" does."""
    topics = len(topic_words(question))
    if topics > _MOST_TOPIC_WORDS_IN_FOLLOW_UP:
        return False
    if _CONTINUES.match(question):
        return True
    if pronoun := _POINTS_BACK.search(question):
        return not _NAMES_ITS_SUBJECT.search(question[: pronoun.start()]) and not _EMPTY_IT.search(question)
    return (
        topics <= 1 and bool(_ASKS.search(question)) and not speaks_of_oneself(question) and len(question.split()) <= 3
    )


def without_particulars(fact: str) -> str:
    """What a fact is about, whatever its value: "I moved to Leeds" gives "I live in"."""
    return _NAME_OR_NUMBER.sub("", _MOVED.sub("live in", fact))


def month_named(text: str) -> tuple[int, str | None] | None:
    """The month's number, and the year if there is one."""
    if month := _MONTH.search(text):
        year = _YEAR.search(text)
        return _MONTHS.index(month[1].casefold()) + 1, year[0] if year else None
    return None

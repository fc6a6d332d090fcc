"""What recall knows of English: which words carry no topic, and how a follow-up or a month is worded."""

import re

from memcommon.text import normalize
from memstore.dates import MONTHS, PERSON, WEEKDAYS

WORD = re.compile(r"[^\W_]+")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLERS = word_set(
    """a an the and or but if of to in on at by for with from as into about so than then there here any some no not
    is are was were be been being am do does did done have has had having s t d ll ve re m
    can could should would will shall may might must please pls tell remind
    what whats which who whos whom whose when whens where wheres why how hows
    i im ive me my mine we us our you your he him his she her it its they them their this that these those"""
)
# Two entries that share only such a word are not on the same matter.
_COMMON_WORDS = word_set(
    """take takes taking took keep keeps kept use uses used using go goes going went gone get gets got make makes
    made put like likes love loves want wants need needs prefer prefers called bought buy own owns give gives gave
    now new old up down out off back over again only also just still never always every each most all one two three
    very much more last next first day days week weeks month months year years time times morning night
    user favourite favorite started stopped changed moved switched longer since after before because don doesn
    sold lost left died passed joined finished replaced cancelled dropped mg mcg ml pounds dollars euros"""
)
_SYNONYMS = {"dad": "father", "mum": "mother", "mom": "mother", "father": "dad", "mother": "mum"}
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_MONTHS = [month.lower() for month in MONTHS]
_CALENDAR_WORDS = frozenset({*_MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS)})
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
_HAS_A_VERB = re.compile(r"\b(?:is|are|was|were|s|whats|whos|do|does|did)\b", re.I)
_MOST_TOPIC_WORDS_IN_FOLLOW_UP = 4

_ADVICE = re.compile(
    r"\b(?:recommend\w*|suggest\w*|ideas?|advice|tips|should (?:i|we)|best|good|options|ways? to|worth|are some)\b",
    re.I,
)
_PAST = re.compile(
    r"\b(?:did|was|were|had|has \w+ \w+e[dn]|used to|before|previous\w*|former\w*|old|earlier|ever|last)\b", re.I
)
_ASKS_WHAT_HAPPENED = re.compile(r"(?:wh|how)\w* (?:\w+ ){0,3}(?:did|was|were|has)\b", re.I)
_ADDS = re.compile(r"\b(?:also|as well|in addition|another|a second)\b|\btoo\W*$", re.I)
_TASTE = re.compile(
    r"""\b(?:prefer\w*|rather|likes?|dislik\w*|loves?|hates?|detests?|avoids?|refuses?|avers\w+|enjoys?|favou?rite
    |only|never|not|no|cannot|\w+n['’]t|against|allerg\w*|intoleran\w*|vegan|vegetarian|afraid|fear|scared|terrified
    |interest\w*|strict\w*|strong\w*)\b""",
    re.I | re.X,
)

_NAME = re.compile(r"(?<=\s)[A-Z][\w-]+")
_SUBJECT = re.compile(rf"(?:My|Our|The) (?!(?:{PERSON}) (?:is|are) )((?:[\w'’]+ ){{1,4}}?)(?:is|are) ")
_EVENT = re.compile(r"(?:I|We) (?:once )?(?:\w+[^e]ed|went|saw|met|read|bought|flew|took|won)\b")
_NAME_OR_NUMBER = re.compile(rf"{_NAME.pattern}|(?<=\s)\d[\d,.]*")


def topic_words(text: str) -> list[str]:
    """The words that carry the text's topic, each once and in lower case."""
    words = WORD.findall(normalize(text).lower())
    return [word for word in dict.fromkeys(words) if word not in FILLERS]


def telling_words(text: str) -> list[str]:
    """The topic words that tell one matter from another."""
    words = [word for word in topic_words(text) if word not in _COMMON_WORDS]
    return list(dict.fromkeys(words + [_SYNONYMS[word] for word in words if word in _SYNONYMS]))


def stem(word: str) -> str:
    return _ENDING.sub("", word)


def asks_for_advice(question: str) -> bool:
    return _ADVICE.search(question) is not None and not _ASKS_WHAT_HAPPENED.match(question)


def asks_about_the_past(question: str) -> bool:
    return _PAST.search(question) is not None


def adds_to_a_list(fact: str) -> bool:
    return _ADDS.search(fact) is not None


def states_a_taste(fact: str) -> bool:
    """Whether the fact is a like, a dislike or a limit."""
    return _TASTE.search(fact) is not None


def names(text: str) -> list[str]:
    """The capitalised words after the first, in lower case. Days and months do not count."""
    return [word for word in topic_words(" ".join(_NAME.findall(text))) if word not in _CALENDAR_WORDS]


def speaks_of_oneself(text: str) -> bool:
    return _ONESELF.search(text) is not None


def is_follow_up(question: str) -> bool:
    """Whether the question is short and leans on the turn before it, as "and how old is she?" does."""
    topics = len(topic_words(question))
    if topics > _MOST_TOPIC_WORDS_IN_FOLLOW_UP:
        return False
    if _CONTINUES.match(question):
        return True
    pronoun = _POINTS_BACK.search(question)
    if pronoun:
        return not _NAMES_ITS_SUBJECT.search(question[: pronoun.start()]) and not _EMPTY_IT.search(question)
    # "Which colour?" is a fragment, where "What is pi?" is a whole question.
    is_fragment = topics == 0 or (topics == 1 and not _HAS_A_VERB.search(question))
    is_short = len(question.split()) <= 3
    return is_fragment and is_short and bool(_ASKS.search(question)) and not speaks_of_oneself(question)


def frame_words(fact: str) -> list[str]:
    """The topic words without the names and numbers. An event has none, since one journey does not replace another."""
    if _EVENT.match(fact):
        return []
    return topic_words(_NAME_OR_NUMBER.sub("", fact))


def subject(fact: str) -> str:
    """What stands before "is" or "are", in lower case. A person is many things, and gives none."""
    found = _SUBJECT.match(fact)
    return found[1].lower() if found else ""


def month_named(text: str) -> tuple[int, str | None] | None:
    """The number of the month that the text names, and the year if there is one."""
    month = _MONTH.search(text)
    if month is None:
        return None
    year = _YEAR.search(text)
    return _MONTHS.index(month[1].casefold()) + 1, year[0] if year else None

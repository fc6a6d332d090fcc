"""When an entry was said, and what its words say about time."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta

from memstore.entries import Entry

# Spelled out, because the `calendar` module's names follow the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_VAGUE_NUMBERS = {"a": 1, "an": 1, "a couple of": 2, "a few": 4}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 31, "year": 366}

_MONTH = "|".join(MONTHS)
_WEEKDAY = "|".join(WEEKDAYS)
_COUNT = "|".join([r"\d{1,3}", *_NUMBERS, "a couple of", "a few", "an?"])
_UNIT = "|".join(_DAYS_IN)
_AGE = rf"(?:\d\d?|{'|'.join(_NUMBERS)}|eleven|twelve|\w+teen)"
PERSON = "he|she|who|sons?|daughters?|twins|baby|mother|father|mum|mom|dad|sister|brother|wife|husband|dog|cat"
_SEASON = "spring|summer|autumn|fall|winter|term|semester|christmas|easter"

_RELATIVE = re.compile(
    rf"""\b(?:yesterday|today|tonight|tomorrow|ago
    |(?:last|this|next|coming)\ (?:night|morning|afternoon|evening|weekend|{_UNIT}|{_WEEKDAY}|{_MONTH}|{_SEASON})
    |in\ (?:{_COUNT})\ (?:{_UNIT})s?
    |(?:weeks?|months?|years?)\ (?:old|pregnant)
    |(?:am|i['’]m|turned|aged|(?:{PERSON}|^\w+)\ (?:is|are))\ {_AGE}(?=[.,](?!\d)|$|\ and\ )
    |gestern|heute|(?<!guten\ )(?<!jeden\ )morgen|(?:nächste|letzte|diese)[nmrs]?\ (?:woche|monat|jahr)
    |ayer|hoy|(?<!la\ )mañana|próxim[oa]|que\ viene|pasad[oa]|demain|aujourd['’]hui|prochaine?
    |вчера|сегодня|завтра|(?:следующ|прошл)\w+)\b
    |[昨今明去][天日年晩晚]|[上下本][周週]|[上下]个?(?:月|星期)|[来先今][週月]|来年
    |어제|오늘|내일|(?:다음|지난|이번)\ ?[주달]""",
    re.I | re.X,
)
_STEPS = {"yesterday": -1, "today": 0, "tomorrow": 1, "last": -1, "this": 0, "next": 1}
# With an article, as in "my last year at school", the words do not count from today.
_RESOLVABLE = re.compile(
    rf"""(?:\b(?P<article>(?i:the|my|our|his|her|their|every|about|over|nearly|almost|half|day\ \w+)\ )
    |\b(?P<preposition>(?i:until|till|since|from|by|for|of|before|after)\ ))?
    (?<![\w.,-])(?P<phrase>(?i:yesterday|today|tomorrow|(?-i:[Ll]ast|[Tt]his|[Nn]ext)\ (?-i:week|month|year))
    |(?:\d{{1,3}}|{"|".join(_NUMBERS)}|a)\ (?:day|week|month|year)s?\ ago)
    \b(?!['’-]|\ (?:of|morning|afternoon|evening|night)\b)""",
    re.X | re.A,
)
_PLANNED = re.compile(
    r"""\b(?:(?:am|is|are|['’]m|['’]re)\ (?:\w+\ )?\w+ing|will|shall|plans?|booked|due|until|till|away|leave|fly
    |appointment|interview|exam|flight|trip|holiday|vacation|deadline|wedding|operation|surgery|tickets?)\b
    |['’]ll\b""",
    re.I | re.X,
)
_RECURS = re.compile(r"\b(?:every|each|usually|always|birthday|anniversary|born|since)\b", re.I)
_PAST = re.compile(r"\b(?:was|were|had|did|went|got|bought|began|(?!booked|need)\w{2,}ed)\b", re.I)

_IN_A_WHILE = re.compile(rf"\b(?:in|for the next) ({_COUNT}) ({_UNIT})s?\b", re.I)
_PERIOD = re.compile(r"\b(this|next) (weekend|week|month|year)\b", re.I)
_NEAR_DAY = re.compile(r"\b(?:(day after )?(tomorrow)|today|tonight|this (?:afternoon|evening))\b", re.I)
_NAMED_DAY = re.compile(rf"\b(on|this|next|until|till|by) ({_WEEKDAY})\b", re.I)
_ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_CALENDAR_DAY = re.compile(
    rf"""(?:\b(?P<before>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?|\b(?:in|on|this|next|until|till|by|to|of)\ )
    (?P<month>{_MONTH})\b(?:\ (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?,?(?:\ (?P<year>20\d\d)\b)?""",
    re.I | re.X,
)


def known_on(entry: Entry) -> str:
    """The day on which the entry was said or, failing that, stored, as YYYY-MM-DD."""
    return entry.said_on or entry.created_at[: len("YYYY-MM-DD")]


def age_order(entry: Entry) -> tuple[str, int]:
    """A key that sorts the oldest entry first. Of one day's entries, the later stored is the newer."""
    return known_on(entry), entry.id


def in_words(day: str) -> str:
    """The day as people write it: "2023-03-28" gives "28 March 2023"."""
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {MONTHS[parsed.month - 1]} {parsed.year}"


def depends_on_its_date(text: str) -> bool:
    """Whether the text would mean something else on another day, as "yesterday" and "she is seven" would."""
    if _RELATIVE.search(text):
        return True
    has_year = re.search(r"\b20\d\d\b", text) is not None
    return not has_year and suggested_expiry(text, "2000-01-01") is not None


def with_calendar_dates(text: str, said_on: str) -> str:
    """The text with "yesterday", "next week", "two years ago" and the like turned into what they meant on that day."""
    said = date.fromisoformat(said_on)

    def resolve(found: re.Match[str]) -> str:
        phrase = found["phrase"]
        is_a_title = phrase[0].isupper() and found.start("phrase") > 0
        if found["article"] or is_a_title:
            return found[0]
        try:
            preposition, period = _period_meant(phrase.lower().split(), said)
        except (ValueError, OverflowError):
            return found[0]
        if found["preposition"]:
            return f"{found['preposition']}{period}"
        return f"{preposition.title() if phrase[0].isupper() else preposition} {period}"

    return _RESOLVABLE.sub(resolve, text)


def suggested_expiry(text: str, said_on: str | None = None) -> str | None:
    """The last day of the plan that the text states, or None if it states none. It counts from `said_on`, or today."""
    if _RECURS.search(text):
        return None
    said = date.fromisoformat(said_on) if said_on else date.today()
    try:
        ends = list(_plainly_ahead(text, said))
        if _PLANNED.search(text) and not _PAST.search(text):
            ends += _ahead_if_planned(text, said)
    except (ValueError, OverflowError):
        return None  # no such day, as with 31 February
    last_day = max(ends, default=None)
    if last_day is None or last_day < said:
        return None
    return last_day.isoformat()


def _period_meant(words: list[str], said: date) -> tuple[str, str]:
    """A preposition and a period: "on" and "13 May 2024", say."""
    if words[-1] == "ago":
        unit, count = words[-2].removesuffix("s"), -_number(" ".join(words[:-2]))
    elif len(words) == 2:
        unit, count = words[1], _STEPS[words[0]]
    else:
        unit, count = "day", _STEPS[words[0]]
    if unit == "day":
        return "on", in_words((said + timedelta(days=count)).isoformat())
    last_day = _end_of(unit, said, ahead=count)
    if unit == "week":
        return "in", f"the week of {in_words((last_day - timedelta(days=6)).isoformat())}"
    if unit == "month":
        return "in", f"{MONTHS[last_day.month - 1]} {last_day.year}"
    return "in", str(last_day.year)


def _plainly_ahead(text: str, said: date) -> Iterator[date]:
    """The end of each period that lies ahead whatever the verb, such as "tomorrow"."""
    for day_after, tomorrow in _NEAR_DAY.findall(text):
        if tomorrow:
            yield said + timedelta(days=2 if day_after else 1)
    for which, period in _PERIOD.findall(text.lower()):
        if which == "next":
            yield _end_of(period, said, ahead=1)
    for which, weekday in _NAMED_DAY.findall(text.lower()):
        if which == "next":  # it may mean the coming one or the one after, and the later is the safer
            yield _end_of("week", said, ahead=0) + timedelta(days=WEEKDAYS.index(weekday) + 1)


def _ahead_if_planned(text: str, said: date) -> Iterator[date]:
    """The end of each period that a plan may name, but so may a memory or a habit, such as "on Friday"."""
    if _NEAR_DAY.search(text):
        yield said
    for _, period in _PERIOD.findall(text.lower()):
        yield _end_of(period, said, ahead=0)
    for count, unit in _IN_A_WHILE.findall(text.lower()):
        yield said + timedelta(days=_number(count) * _DAYS_IN[unit])
    yield from map(date.fromisoformat, _ISO_DAY.findall(text))
    yield from (_calendar_day(found, said) for found in _CALENDAR_DAY.finditer(text))
    for _, weekday in _NAMED_DAY.findall(text.lower()):
        yield said + timedelta(days=(WEEKDAYS.index(weekday) - said.weekday() - 1) % 7 + 1)


def _end_of(period: str, said: date, *, ahead: int) -> date:
    if period == "year":
        return date(said.year + ahead, 12, 31)
    if period == "month":
        year, month_index = divmod(said.year * 12 + said.month - 1 + ahead, 12)
        return _end_of_month(year, month_index + 1)
    return said + timedelta(days=6 - said.weekday(), weeks=ahead)


def _end_of_month(year: int, month: int) -> date:
    return date(year, month, calendar.monthrange(year, month)[1])


def _calendar_day(found: re.Match[str], said: date) -> date:
    month = MONTHS.index(found["month"].title()) + 1
    day = found["before"] or found["after"]

    def in_year(year: int) -> date:
        return date(year, month, int(day)) if day else _end_of_month(year, month)

    if found["year"]:
        return in_year(int(found["year"]))
    if in_year(said.year) >= said:
        return in_year(said.year)
    return in_year(said.year + 1)


def _number(words: str) -> int:
    if words in _NUMBERS:
        return _NUMBERS.index(words) + 1
    return _VAGUE_NUMBERS.get(words) or int(words)

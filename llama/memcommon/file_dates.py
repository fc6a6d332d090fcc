"""Reads the dates that files give: Unix times, ISO 8601, and dates as people write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_LAYOUTS = [
    re.compile(rf"(?<!\d){layout}(?!\d)", re.IGNORECASE | re.ASCII)
    for layout in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        rf"(?<![a-z]){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?![a-f])",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"\b{_MONTH} {_DAY},? (?:[\d:]{{8}} )?{_YEAR}",
    )
]
_EITHER_ORDER = re.compile(rf"(?<!\d)(\d\d?)[/-](\d\d?)[/-]{_YEAR}(?!\d)", re.ASCII)
_DAY_FIRST = r"\3-\2-\1"
_MONTH_FIRST = r"\3-\1-\2"
_UNIX_TIME = re.compile(r"\d{10,19}(?:\.\d+)?", re.ASCII)
_SECONDS_IN_2000 = 946_684_800
_SECONDS_IN_2100 = 4_102_444_800
_LONGEST_TEXT = 200


def moment_of(value: Any) -> datetime | None:
    """Return the local time that a JSON value or a table's cell gives, or None if it gives none for certain."""
    if isinstance(value, str) and _UNIX_TIME.fullmatch(value):
        value = float(value)
    if isinstance(value, int | float):
        return _from_unix_time(value)
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value)
        if moment.tzinfo:
            return moment.astimezone().replace(tzinfo=None)
        return moment
    except (ValueError, OverflowError):
        day = date_in(value)
    if day is None:
        return None
    return datetime(day.year, day.month, day.day)


def date_of(value: Any) -> date | None:
    moment = moment_of(value)
    return moment and moment.date()


def date_in(text: str) -> date | None:
    """Find a date in a short text, such as a heading. One that reads two ways, as 03/04/2026 does, is none."""
    text = text[:_LONGEST_TEXT]
    if "19" not in text and "20" not in text:
        return None
    for layout in _LAYOUTS:
        found = layout.search(text)
        if found:
            return _date(found["year"], found["month"], found["day"])
    found = _EITHER_ORDER.search(text)
    if not found:
        return None
    first, second, year = found.groups()
    readings = {_date(year, first, second), _date(year, second, first)} - {None}
    return readings.pop() if len(readings) == 1 else None


def order_of_dates(texts: Iterable[str]) -> str | None:
    """Tell whether the day or the month comes first in a file's dates, from those that read only one way."""
    orders = set()
    for text in texts:
        for first, second, _ in _EITHER_ORDER.findall(text):
            if int(first) > len(_MONTHS):
                orders.add(_DAY_FIRST)
            if int(second) > len(_MONTHS):
                orders.add(_MONTH_FIRST)
    return orders.pop() if len(orders) == 1 else None


def with_year_first(text: str, order: str) -> str:
    """Rewrite a date such as 03/04/2026, given the order that `order_of_dates` found."""
    return _EITHER_ORDER.sub(order, text, count=1)


def _date(year: str, month: str, day: str) -> date | None:
    number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
    try:
        return date(int(year), number, int(day))
    except ValueError:
        return None


def _from_unix_time(value: float) -> datetime | None:
    """Programs count in seconds or in fractions of them. Only one unit gives a time in this century."""
    for unit in (1, 10**3, 10**6, 10**9):
        if _SECONDS_IN_2000 * unit <= value < _SECONDS_IN_2100 * unit:
            return datetime.fromtimestamp(value / unit)
    return None

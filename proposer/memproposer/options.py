"""The kinds of value that the command's options take."""

import re
from datetime import date
from functools import partial
from urllib.parse import urlsplit

from memcommon.options import prefixed_option
from memcommon.profiles import PROFILES

_LONGEST_TIMEOUT = 1_000_000
_SPAN = re.compile(r"(?:([\d.]+) ?h(?:ours?)? ?)?(?:([\d.]+) ?m(?:in|inutes?)? ?)?(?:([\d.]+) ?s)?", re.IGNORECASE)

option = partial(prefixed_option, "PROPOSE")


def time_span(value: str) -> float:
    """Return the seconds in a span such as 1h30m."""
    span = _SPAN.fullmatch(value.strip())
    if span:
        hours, minutes, rest = (float(number or 0) for number in span.groups())
        total = 3600 * hours + 60 * minutes + rest
        if total > 0:
            return total
    raise ValueError("give a time with its unit, such as 8h, 90m or 1h30m")


def day(value: str) -> date:
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise ValueError(f"{value!r} is not a date such as 2025-01-31") from None


def seconds(value: str) -> float:
    if not 0 < float(value) <= _LONGEST_TIMEOUT:
        raise ValueError(f"give a number of seconds above 0 and up to {_LONGEST_TIMEOUT:,}")
    return float(value)


def url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"{value!r} is not an address such as http://127.0.0.1:8080")
    return value


def servers(value: str) -> dict[str, str]:
    pairs = [pair.strip().partition("=") for pair in value.split(",") if pair.strip()]
    if any(profile not in PROFILES for profile, _, _ in pairs):
        raise ValueError(f"give PROFILE=URL pairs with commas between them; the profiles are {', '.join(PROFILES)}")
    return {profile: url(address) for profile, _, address in pairs}


def pattern(value: str) -> re.Pattern[str]:
    try:
        return re.compile(value)
    except re.error as error:
        raise ValueError(f"{value!r} is not a regular expression: {error}") from None

"""The kinds of value that the command's options take."""

import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from memcommon.profiles import PROFILES

_Command = TypeVar("_Command", bound=Callable[..., Any])
_LONGEST_TIMEOUT = 1_000_000


def option(flag: str, **settings: Any) -> Callable[[_Command], _Command]:
    """An option that can also be set by its PROPOSE_ variable."""
    variable = "PROPOSE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, **settings)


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

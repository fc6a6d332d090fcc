"""Reads stages.control, whose lines look like `some_stage.py enabled=no order=10 timeout=30`."""

import re
from collections.abc import Collection
from typing import TypedDict

from memproxy.stages.header import WHOLE_NUMBER

_LINE = re.compile(r"""["']?(.+?\.(?:py|sh))["']?(?:[\s:,;]+(.*))?""")
_SPACED_EQUALS = re.compile(r" ?=(?: (?!\w+ ?=))?")  # in "order= enabled=no", the second key is not a value
_SECONDS = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)s?")
_SWITCH = dict.fromkeys(("yes", "true", "on", "1"), True) | dict.fromkeys(("no", "false", "off", "0"), False)


class Overrides(TypedDict, total=False):
    enabled: bool
    order: int
    timeout: float


def parse_control(text: str, programs: Collection[str]) -> tuple[dict[str, Overrides], list[str]]:
    """Each program's overrides, and the problems. One bad setting leaves the rest of its line in force."""
    overrides: dict[str, Overrides] = {}
    problems = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (content := " ".join(line.partition("#")[0].split())):
            continue
        if not (parts := _LINE.fullmatch(content)):
            problems.append(f"line {number}: cannot read {content!r}: start with a file name that ends in .py or .sh")
        elif parts[1] not in programs:
            problems.append(f"line {number}: {parts[1]} is not in the stages folder")
        else:
            for setting in _SPACED_EQUALS.sub("=", parts[2] or "").split():
                try:
                    overrides.setdefault(parts[1], {}).update(_parse_setting(setting))
                except ValueError as error:
                    problems.append(f"line {number}: cannot read {setting!r}: {error}")
    return overrides, problems


def _parse_setting(setting: str) -> Overrides:
    key, _, value = setting.lower().partition("=")
    value = value.strip("\"',;")
    match key:
        case "enabled":
            if value in _SWITCH:
                return {"enabled": _SWITCH[value]}
            raise ValueError("enabled takes yes or no")
        case "order":
            if WHOLE_NUMBER.fullmatch(value):
                return {"order": int(value)}
            raise ValueError("order takes a whole number")
        case "timeout":
            if (seconds := _SECONDS.fullmatch(value)) and float(seconds[1]) > 0:
                return {"timeout": float(seconds[1])}
            raise ValueError("timeout takes seconds above zero, such as 30 or 2.5")
        case "hook":
            raise ValueError("only the program itself can set its hook")
    raise ValueError("the settings are enabled=yes|no, order=N and timeout=SECONDS")

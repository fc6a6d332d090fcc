"""Defines a command's option once, with its flag, its environment variable and its help line."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def prefixed_option(prefix: str, flag: str, *names: str, **details: Any) -> Callable[[Command], Command]:
    """Unless `envvar` is given, the variable is the prefix and the flag: MEMPROXY and --place give MEMPROXY_PLACE."""
    name = flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    details.setdefault("envvar", f"{prefix}_{name}")
    details.setdefault("show_default", True)
    return click.option(flag, *names, show_envvar=True, **details)


def with_options(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Add the options to a command, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate

"""Asks the operator for a key or a line. Both raise EOFError when the input ends."""

import sys
import unicodedata

import click


def ask_key(prompt: str) -> str:
    """With no terminal, a line stands for a key, so that a typed word cannot act as several decisions."""
    click.echo(prompt, nl=False)
    key = click.getchar() if sys.stdin.isatty() else input().strip()
    click.echo(key if len(key) == 1 and key.isprintable() else "")
    return key.lower()


def ask_line(prompt: str, start: str = "") -> str:
    """In a terminal the line begins as `start`, ready to be edited."""
    import readline

    drawable = "".join(char for char in start if unicodedata.category(char) != "Cc")
    readline.set_startup_hook(lambda: readline.insert_text(drawable))
    try:
        return input(prompt).strip()
    finally:
        readline.set_startup_hook()

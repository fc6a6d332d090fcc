"""What the operator sees while a run goes on. All of it goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

Advance = Callable[[int, str], None]  # takes the characters done so far, and the time left in words


def printable(text: str) -> str:
    """File names, titles and a model's words must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(line: str) -> None:
    # Named, because the progress bar swaps sys.stderr for a stream that prints above it.
    click.echo(printable(line), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(total_chars: int) -> Iterator[Advance]:
    """Under nohup, the line for each chunk is the only progress shown."""
    if not (total_chars and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}")
    # Redrawn seldom, because the model needs the processor.
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("", total=total_chars)
        yield lambda done, left: bar.update(task, completed=done, description=left, refresh=True)

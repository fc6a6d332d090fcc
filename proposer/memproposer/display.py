"""What the operator sees while a run goes on. All of it goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

Advance = Callable[[int, str], None]  # takes the chunks done so far, and the time left in words


def printable(text: str) -> str:
    """File names, titles and a model's words must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(line: str) -> None:
    # Named, because the progress bar swaps sys.stderr for a stream that prints above it.
    click.echo(printable(line), file=sys.stderr)


def counted(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


@contextmanager
def activity() -> Iterator[Callable[[str], None]]:
    """On a terminal, show a spinner beside the latest words given."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console

    with Console(stderr=True).status("Reading", refresh_per_second=4) as status:
        yield status.update


@contextmanager
def progress_bar(chunks: int) -> Iterator[Advance]:
    """Under nohup, the line for each chunk is the only progress shown."""
    if not (chunks and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}")
    # Redrawn seldom, because the model needs the processor.
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("", total=chunks)
        yield lambda done, left: bar.update(task, completed=done, description=left, refresh=True)

"""Everything that a reviewer should see of a pending entry."""

from collections.abc import Iterator, Sequence

import click

from memstore.commands.display import line
from memstore.entries import DEFAULT_IMPORTANCE, Entry, visible
from memstore.recall.safety import concerns_safety
from memstore.wording import around_quote


def card(entry: Entry, similar: Sequence[Entry], position: str) -> str:
    source = f" from {visible(entry.source_id)}" if entry.source_id else ""
    heading = click.style(f"[{position}] entry {entry.id}{source}", dim=True)
    details = "".join(
        f"\n  {click.style(f'{label:<11}', fg=colour)}{detail}" for label, colour, detail in _details(entry, similar)
    )
    return f"\n{heading}\n  {click.style(visible(entry.text), bold=True)}{details}"


def _details(entry: Entry, similar: Sequence[Entry]) -> Iterator[tuple[str, str | None, str]]:
    if entry.kind == "correction":
        yield "CORRECTION", "red", "It would stand in every chat. Press k if it is an ordinary fact."
    yield from _evidence(entry)
    for warning in entry.warnings:
        yield "warning", "yellow", visible(warning)
    if entry.importance != DEFAULT_IMPORTANCE:
        yield "importance", None, str(entry.importance)
    if entry.expires_on:
        yield "expired" if entry.expired else "until", None, entry.expires_on
    for old in similar:
        yield "similar", "cyan", line(old).lstrip()
    if entry.importance < 3 and concerns_safety(entry.text):
        yield "health", "magenta", "Importance 3 is suggested, so that it stands in every chat: press 3."


def _evidence(entry: Entry) -> Iterator[tuple[str, str | None, str]]:
    before, quote, after = around_quote(entry)
    rest, _, apart = after.partition("\n") if quote else ("", "", after)
    marked = click.style(f"«{visible(quote)}»", underline=True) if quote else "(none)"
    yield "quote", None, visible(before) + marked + visible(rest)
    if apart:
        yield "sentence", None, visible(apart)

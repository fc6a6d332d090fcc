"""Everything that the operator should see before deciding on a pending entry, or on a pair of approved ones."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import click

from memstore.commands.display import dated_line
from memstore.dates import suggested_expiry
from memstore.entries import DEFAULT_IMPORTANCE, Entry, today, visible
from memstore.recall.match import Pair
from memstore.recall.safety import concerns_safety
from memstore.wording import around_quote


class _Detail(NamedTuple):
    label: str
    text: str
    colour: str | None = None


def card(entry: Entry, similar: Sequence[Entry], position: str, newer: Sequence[Entry] = ()) -> str:
    source = f" from {visible(entry.source_id)}" if entry.source_id else ""
    heading = click.style(f"[{position}] entry {entry.id}{source}", dim=True)
    text = click.style(visible(entry.text), bold=True)
    return f"\n{heading}\n  {text}{_rows(_details(entry, similar, newer))}"


def pair_card(pair: Pair, position: str) -> str:
    heading = click.style(f"[{position}] likely {pair.kind}", dim=True)
    details = [_Detail("older", dated_line(pair.older).lstrip()), _Detail("newer", dated_line(pair.newer).lstrip())]
    return f"\n{heading}{_rows(details)}"


def _rows(details: Iterable[_Detail]) -> str:
    return "".join(f"\n  {click.style(label.ljust(11), fg=colour)}{text}" for label, text, colour in details)


def _details(entry: Entry, similar: Sequence[Entry], newer: Sequence[Entry]) -> Iterator[_Detail]:
    if entry.kind == "correction":
        yield _Detail("CORRECTION", "It would stand in every chat. Press k if it is an ordinary fact.", "red")
    yield from _evidence(entry)
    if entry.said_on:
        yield _Detail("said on", entry.said_on)
    for warning in entry.warnings:
        yield _Detail("warning", visible(warning), "yellow")
    if entry.importance != DEFAULT_IMPORTANCE:
        yield _Detail("importance", str(entry.importance))
    yield from _expiry(entry)
    for other in similar:
        yield _Detail("similar", dated_line(other).lstrip(), "cyan")
    for other in newer:
        yield _Detail("said later", dated_line(other).lstrip(), "yellow")
    if concerns_safety(entry.text) and not entry.importance_set:
        yield _Detail("health", "It would stand in every chat. Press 2 to leave it to recall.", "magenta")


def _expiry(entry: Entry) -> Iterator[_Detail]:
    if entry.expires_on:
        yield _Detail("expired" if entry.expired else "until", entry.expires_on)
        return
    last_day = suggested_expiry(entry.text, entry.said_on)
    if last_day:
        ends = "ended" if last_day < today() else "ends"
        yield _Detail("plan", f"It seems that it {ends} on {last_day}. Press x to have it expire then.", "yellow")


def _evidence(entry: Entry) -> Iterator[_Detail]:
    before, quote, after = around_quote(entry)
    if quote:
        rest, _, apart = after.partition("\n")
        marked = click.style(f"«{visible(quote)}»", underline=True)
    else:
        rest, apart, marked = "", after, "(none)"
    yield _Detail("quote", visible(before) + marked + visible(rest))
    if apart:
        yield _Detail("sentence", visible(apart))

"""How entries look in a terminal. Every stored string passes through `visible` on its way there."""

from collections.abc import Iterable

import click

from memstore.entries import DEFAULT_IMPORTANCE, Entry, visible
from memstore.store import Filter, Store
from memstore.wording import count_of


def flags(entry: Entry) -> list[str]:
    """The marks for whatever sets the entry apart from an approved fact of ordinary importance."""
    found = []
    if entry.kind == "correction":
        found.append("CORRECTION")
    if entry.importance != DEFAULT_IMPORTANCE:
        found.append(f"importance {entry.importance}")
    if entry.status != "approved":
        found.append(entry.status)
    if entry.expires_on:
        state = "expired" if entry.expired else "until"
        found.append(f"{state} {entry.expires_on}")
    if entry.warnings and entry.status == "pending":
        found.append(count_of(len(entry.warnings), "warning", "warnings"))
    return found


def line(entry: Entry) -> str:
    marks = flags(entry)
    return ordinary_line(entry.id, f"[{', '.join(marks)}] {entry.text}" if marks else entry.text)


def ordinary_line(entry_id: int, text: str) -> str:
    return f"{str(entry_id).rjust(4)}  {visible(text)}"


def dated_line(entry: Entry) -> str:
    return with_date(line(entry), entry.said_on)


def with_date(text: str, said_on: str | None) -> str:
    return f"{text}  ({said_on})" if said_on else text


def report(verb: str, entries: Iterable[Entry]) -> None:
    click.echo("".join(f"{verb} {line(entry).lstrip()}\n" for entry in entries), nl=False)


def hint(message: str) -> None:
    """Advice goes to stderr, so that stdout holds results only."""
    click.secho(message, err=True, dim=True)


def point_to_review(store: Store) -> None:
    if pending := store.count(Filter("pending")):
        hint(f"{count_of(pending)} pending: see `memstore review`.")

"""The commands that only look: list, show and sources."""

import json
from collections.abc import Iterator

import click

from memstore.commands import files
from memstore.commands.display import dated_line, hint, ordinary_line, point_to_review, with_date
from memstore.entries import DEFAULT_IMPORTANCE, Entry, Status, visible
from memstore.exchange import entry_json, export_json
from memstore.store import Filter, Store

_BATCH = 5_000  # no lock is held between batches, so a reader who dawdles stops no writer
_ORDINARY = f"""SELECT id, text, said_on FROM entries WHERE id IN (SELECT value FROM json_each(?))
    AND +status = 'approved' AND kind = 'fact' AND importance = {DEFAULT_IMPORTANCE} AND expires_on IS NULL"""

json_option = click.option("--json", "as_json", is_flag=True, help="Print every field, as JSON.")


@click.command("list")
@click.argument("words", nargs=-1)
@click.option("--pending", is_flag=True, help="The entries that wait for review.")
@click.option("--rejected", is_flag=True, help="The rejected entries.")
@click.option("--all", "everything", is_flag=True, help="Entries of every status.")
@click.option("--source", metavar="NAME", help="Only entries from this source.")
@click.option("--last", type=click.IntRange(0, 2**31), metavar="N", help="Only the newest N.")
@json_option
@click.pass_obj
def list_entries(
    store: Store,
    words: tuple[str, ...],
    pending: bool,
    rejected: bool,
    everything: bool,
    source: str | None,
    last: int | None,
    as_json: bool,
) -> None:
    """List the approved entries, or those that hold all the WORDS, with the day on which each was said."""
    if pending + rejected + everything > 1:
        raise click.UsageError("Give only one of --pending, --rejected and --all.")
    status: Status | None = "approved"
    if pending:
        status = "pending"
    elif rejected:
        status = "rejected"
    elif everything:
        status = None
    where = Filter(status, source_id=source, words=" ".join(words))
    if as_json:
        files.write("-", map(str.encode, export_json(_newest(store, where, last))))
        return
    batches = _all_lines(store, where) if last is None else [list(map(dated_line, _newest(store, where, last)))]
    listed = False
    for lines in filter(None, batches):
        click.echo("\n".join(lines))
        listed = True
    if not listed:
        entries = f"{status} entries" if status else "entries"
        hint(f"No {entries} match." if words or source else f"No {entries}.")
    if status == "approved":
        point_to_review(store)


def _newest(store: Store, where: Filter, last: int | None) -> list[Entry]:
    return store.find(where, newest_first=True, limit=-1 if last is None else last)[::-1]


def _all_lines(store: Store, where: Filter) -> Iterator[list[str]]:
    """Only the entries that carry a mark are read whole, which makes a long list three times as quick."""
    ids = store.ids(where)
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with store.database.reading() as db:
            ordinary = db.execute(_ORDINARY, [json.dumps(batch)]).fetchall()
        lines = {key: with_date(ordinary_line(key, text), said_on) for key, text, said_on in ordinary}
        lines |= {entry.id: dated_line(entry) for entry in store.get_many(set(batch) - lines.keys())}
        yield [lines[key] for key in batch if key in lines]  # an entry may have been forgotten between the reads


@click.command()
@click.argument("entry_id", metavar="ID", type=int)
@json_option
@click.pass_obj
def show(store: Store, entry_id: int, as_json: bool) -> None:
    """Show everything that is stored about an entry."""
    entry = store.get(entry_id)
    if as_json:
        click.echo(entry_json(entry).encode())
        return
    for field, value in entry._asdict().items():
        for item in value if isinstance(value, tuple) else [value]:
            if item:
                click.echo(f"{field:<11} {visible(str(item))}")


@click.command()
@click.pass_obj
def sources(store: Store) -> None:
    """List where entries came from, by the names that `forget --source` takes."""
    for source in store.sources():
        click.echo(f"{source.entries:>6}  {visible(source.source_id) or '(none)'}")

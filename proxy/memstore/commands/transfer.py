"""The commands that move entries through files: propose, import and export."""

import sys
from contextlib import closing
from pathlib import Path

import click

from memstore.commands import files
from memstore.commands.display import hint, point_to_review
from memstore.entries import visible
from memstore.errors import MemstoreError
from memstore.exchange import FILE_LIMITS, export_json, read_import, read_proposals
from memstore.inbox import Inbox
from memstore.options import proposals_option
from memstore.recall.options import model_option
from memstore.recall.recaller import Recaller
from memstore.store import Loaded, Store
from memstore.wording import count_of

_MOST_COMPARED = 5_000  # entries in the store. Comparing more would keep the operator waiting.
_MOST_PAIRS = 200


@click.command()
@click.argument("names", metavar="[FILE]...", nargs=-1)
@proposals_option
@click.pass_obj
def propose(store: Store, names: tuple[str, ...], proposals: Path) -> None:
    """Load the proposer's suggestions as pending entries. Known and rejected texts are left out.

    With no FILE, every file that waits in the proposals folder is loaded and then removed; a bare name picks one of
    them. Any other FILE, or - for standard input, is only read.
    """
    inbox = Inbox(proposals)
    waiting = inbox.names()
    if not names and not waiting:
        hint(f"No proposals*.json is waiting in {proposals}.")
    failed = False
    for name in names or waiting:
        try:
            if name in waiting and not (names and Path(name).exists()):
                loaded = inbox.load(name, store)
            else:
                loaded = store.propose(read_proposals(files.read(name, FILE_LIMITS.size), files.label(name)))
            _report(name, loaded)
        except MemstoreError as error:
            click.ClickException(visible(str(error))).show()
            failed = True
    point_to_review(store)
    sys.exit(1 if failed else 0)


@click.command("import")
@click.argument("file")
@model_option
@click.pass_obj
def import_entries(store: Store, file: str, embedding_model: str) -> None:
    """Load an export, a list of facts, a CSV table, notes or another tool's memories (- is standard input).

    A plain list is approved. Whatever had to be interpreted waits for `memstore review`. Texts that the store knows
    are left as they are.
    """
    drafts = read_import(files.read(file, FILE_LIMITS.size), files.label(file))
    loaded = store.load(drafts)
    _report(file, loaded)
    newest = store.find(newest_first=True, limit=min(loaded.added, _MOST_COMPARED + 1)) if loaded.added else []
    pending = sum(draft.status == "pending" for draft in drafts)
    if pending and loaded.added:
        click.echo(f"Not approved: {count_of(pending)} of the file, which you should check first.")
        point_to_review(store)
    approved = {entry.id for entry in newest if entry.live}
    if approved and store.count() > _MOST_COMPARED:
        hint("`memstore tidy` lists likely conflicts and duplicates.")
    elif approved:
        _report_untidy(store, approved, embedding_model)


@click.command()
@click.argument("file", default="-")
@click.pass_obj
def export(store: Store, file: str) -> None:
    """Write every entry as JSON, to a new FILE or to standard output."""
    entries = store.find()
    files.write(file, map(str.encode, export_json(entries)))
    if file != "-":
        hint(f"Exported {count_of(len(entries))} to {visible(file)}.")


def _report(name: str, loaded: Loaded) -> None:
    click.echo(f"{visible(files.label(name))}: {count_of(loaded.added)} added, {loaded.known:,} already known.")


def _report_untidy(store: Store, ids: set[int], embedding_model: str) -> None:
    with closing(Recaller(store, embedding_model)) as recaller:
        recaller.wait()
        pairs = recaller.untidy_pairs(among=ids, limit=_MOST_PAIRS)
    if not pairs:
        click.echo("No likely conflict or duplicate was found.")
        return
    conflicts = sum(pair.kind == "conflict" for pair in pairs)
    found = (
        f"{count_of(conflicts, 'likely conflict', 'likely conflicts')} and "
        f"{count_of(len(pairs) - conflicts, 'likely duplicate', 'likely duplicates')}"
    )
    more = ", and there may be more" if len(pairs) == _MOST_PAIRS else ""
    click.echo(f"Found {found}{more}: `memstore tidy` goes through them.")

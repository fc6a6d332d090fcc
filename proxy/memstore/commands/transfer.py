"""The commands that move entries through files: propose, import and export."""

import sys
from pathlib import Path

import click

from memstore.commands import files
from memstore.commands.display import hint, point_to_review
from memstore.entries import visible
from memstore.errors import MemstoreError
from memstore.exchange import FILE_LIMITS, export_json, read_import, read_proposals
from memstore.inbox import Inbox
from memstore.options import proposals_option
from memstore.store import Loaded, Store
from memstore.wording import count_of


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
@click.pass_obj
def import_entries(store: Store, file: str) -> None:
    """Load an export, or plain text with a fact a line (- is standard input).

    Entries are approved unless the file gives another status. Texts that the store knows are left as they are.
    """
    drafts = read_import(files.read(file, FILE_LIMITS.size), files.label(file))
    _report(file, store.load(drafts))
    if pending := sum(draft.status == "pending" for draft in drafts):
        click.echo(f"Not approved: the file has {count_of(pending, 'proposal', 'proposals')}.")
        point_to_review(store)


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

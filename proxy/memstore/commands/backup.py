"""The commands backup and restore. Both are safe while the proxies run."""

import sys
from pathlib import Path

import click

from memstore.backups import MAX_BACKUP_BYTES, make_backup
from memstore.commands import files
from memstore.commands.display import hint
from memstore.entries import now, visible
from memstore.errors import BadInput
from memstore.operations import Operations
from memstore.store import Store
from memstore.wording import count_of


@click.command()
@click.argument("file", default="-")
@click.pass_obj
def backup(store: Store, file: str) -> None:
    """Copy the whole store, to a new FILE or to standard output.

    If FILE is a folder, the backup gets a dated name in it. An empty store is refused.
    A later forget does not reach a backup.
    """
    if file == "-" and sys.stdout.isatty():
        raise click.UsageError("A backup is not text: give a FILE, or send the output to one with > FILE.")
    # A mistyped path must not pass for a backup of an empty memory.
    if not store.database.path.exists():
        raise BadInput(f"there is no store at {store.database.path}")
    if file != "-" and Path(file).is_dir():
        file = str(Path(file, f"memstore-{now().replace(':', '')}.db"))
    elif file.endswith("/"):
        raise BadInput(f"there is no folder {file}")
    data, entries = make_backup(store.database)
    if not entries:
        raise BadInput(f"the store {store.database.path} is empty, so no backup was made")
    files.write(file, [data])
    hint(f"Backed up {count_of(entries)}{'' if file == '-' else ' to ' + visible(file)}.")


@click.command()
@click.argument("file")
@click.option("--force", is_flag=True, help="Go ahead although entries would be lost, or the store is damaged.")
@click.pass_obj
def restore(store: Store, file: str, force: bool) -> None:
    """Make the store what it was at a backup (- is standard input).

    Entries that were forgotten since the backup come back.
    """
    done = Operations(store).restore(files.read(file, MAX_BACKUP_BYTES), files.label(file), force=force)
    given_up = f", and gave up {count_of(done.dropped)} added or changed since" if done.dropped else ""
    click.echo(f"Restored {count_of(done.entries)}{given_up}.")
    if done.damaged_file:
        click.echo(
            f"The damaged file is now {visible(str(done.damaged_file))}. Delete it once you need nothing from it."
        )

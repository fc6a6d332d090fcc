"""The `memstore` command."""

from pathlib import Path
from typing import Any

import click

from llamalink import VERSION
from memstore.commands import browse, change, transfer
from memstore.entries import visible
from memstore.errors import MemstoreError
from memstore.options import db_option
from memstore.store import Store


class _Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        """Take --db after the subcommand too."""
        cmd.params.append(click.Option(["--db"], hidden=True, expose_value=False, callback=_use_database))
        super().add_command(cmd, name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (MemstoreError, OSError) as error:
            raise click.ClickException(visible(str(error))) from error


def _use_database(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path:
        ctx.obj = Store(Path(path))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@db_option
@click.version_option(VERSION, prog_name="memstore")
@click.pass_context
def main(ctx: click.Context, db: Path) -> None:
    """Look after your memory. Only approved entries ever reach a model."""
    ctx.obj = Store(db)


for command in (
    change.add,
    change.approve,
    change.edit,
    change.forget,
    change.reject,
    browse.list_entries,
    browse.show,
    browse.sources,
    transfer.export,
    transfer.import_entries,
    transfer.propose,
):
    main.add_command(command)

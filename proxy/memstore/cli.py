"""The `memstore` command."""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from memcommon import VERSION
from memstore.entries import visible
from memstore.errors import MemstoreError
from memstore.options import db_option
from memstore.store import Store

# Each is imported when it is called, so that `list` does not wait for the libraries of `recall`.
_COMMANDS = {
    "add": "commands.change:add",
    "list": "commands.browse:list_entries",
    "show": "commands.browse:show",
    "sources": "commands.browse:sources",
    "recall": "recall.command:recall",
    "edit": "commands.change:edit",
    "forget": "commands.change:forget",
    "propose": "commands.transfer:propose",
    "review": "commands.review:review",
    "approve": "commands.change:approve",
    "reject": "commands.change:reject",
    "import": "commands.transfer:import_entries",
    "export": "commands.transfer:export",
    "backup": "commands.backup:backup",
    "restore": "commands.backup:restore",
    "reindex": "recall.command:reindex",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (MemstoreError, OSError) as error:
            raise click.ClickException(visible(str(error))) from error
        except MemoryError:
            raise click.ClickException("out of memory: split the file, or allow more memory") from None


@cache
def _load(name: str) -> click.Command:
    """The command, made to take --db after its name too."""
    command: click.Command = resolve_name(f"memstore.{_COMMANDS[name]}")
    command.params.append(click.Option(["--db"], hidden=True, expose_value=False, callback=_use_database))
    return command


def _use_database(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path:
        ctx.obj = Store(Path(path))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@db_option
@click.version_option(VERSION, prog_name="memstore")
@click.pass_context
def main(ctx: click.Context, db: Path) -> None:
    """Look after your memory. Only approved entries ever reach a model."""
    ctx.obj = Store(db)

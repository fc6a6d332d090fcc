"""The `memstore` command."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from memcommon import VERSION
from memstore.entries import visible
from memstore.errors import ForgetUnfinished, MemstoreError, StoreUnavailable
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
    "tidy": "commands.tidy:tidy",
    "approve": "commands.change:approve",
    "reject": "commands.change:reject",
    "import": "commands.transfer:import_entries",
    "export": "commands.transfer:export",
    "backup": "commands.backup:backup",
    "restore": "commands.backup:restore",
    "log": "commands.log:log",
    "reindex": "recall.command:reindex",
}
_EXPECT_ENTRIES = ("list", "export", "backup")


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
    """Import a command, and give it what all share: --db after its name too, and the checks of the store."""
    command: click.Command = resolve_name(f"memstore.{_COMMANDS[name]}")
    command.params.append(click.Option(["--db"], hidden=True, expose_value=False, callback=_use_database))
    assert command.callback
    command.callback = _with_store_checks(command.callback)
    return command


def _with_store_checks(callback: Callable[..., Any]) -> Callable[..., Any]:
    def run(**arguments: Any) -> Any:
        context = click.get_current_context()
        _finish_forgets(context.obj)
        if context.command.name in _EXPECT_ENTRIES:
            _explain_new_volume(context.obj)
        return callback(**arguments)

    return run


def _finish_forgets(store: Store) -> None:
    try:
        if store.database.path.exists() and store.has_unfinished_forget():
            from memstore.copies import Copies  # seldom needed, and every command starts sooner without it

            Copies(store).finish()
    except ForgetUnfinished as error:
        click.secho(f"Warning: an earlier forget is unfinished: {visible(str(error))}.", err=True, fg="yellow")
    except StoreUnavailable:
        pass  # the command reports that, or restores the store


def _explain_new_volume(store: Store) -> None:
    """Compose names its volumes after the project's folder, so a second checkout starts with an empty one."""
    volume = os.environ.get("MEMSTORE_VOLUME")
    if volume and not (store.database.path.exists() and store.revision().seq):
        click.echo(
            f"The volume {volume} holds no memory yet. If you had one in another folder, `docker volume ls` shows its "
            "name: put the part before _memstore in .env as COMPOSE_PROJECT_NAME.",
            err=True,
        )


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

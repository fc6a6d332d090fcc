"""Writes docs/commands.md from each command's --help."""

from importlib.metadata import distribution

import click

from tests.support.cache import REPO

PAGE = REPO / "docs/commands.md"


def _sections(command, name, parent=None):
    context = click.Context(command, parent, name, **command.context_settings | {"terminal_width": 110})
    yield f"{'###' if parent else '##'} {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            yield from _sections(command.get_command(context, subcommand), subcommand, context)


def reference():
    scripts = sorted(distribution("qwen-memstore").entry_points, key=lambda script: script.name)
    contents = ", ".join(f"[`{script.name}`](#{script.name})" for script in scripts)
    head = f"# Command reference\n\n{contents}\n\nMade from `--help` by `python -m tests.support.reference`.\n"
    return "\n".join([head, *(part for script in scripts for part in _sections(script.load(), script.name))])


if __name__ == "__main__":
    PAGE.write_text(reference())

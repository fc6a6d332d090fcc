"""The `qwen-stage` command."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import click

from memcommon import VERSION
from memcommon.profiles import DEFAULT_PROFILE, PROFILES
from memproxy.stages.catalog import Catalog, Scanner, Stage, log
from memproxy.stages.chain import run_chain
from memproxy.stages.header import AFTER_REPLY
from memproxy.stages.options import StageSettings, stage_options
from memproxy.stages.protocol import WorkOrder
from memstore.entries import visible


def _parse_results(_context: click.Context, _option: click.Parameter, text: str) -> dict[str, Any]:
    try:
        results = json.loads(text)
    except (ValueError, RecursionError):
        results = None
    if not isinstance(results, dict):
        raise click.BadParameter('give a JSON object, such as \'{"other_stage.py": {"key": 1}}\'')
    return results


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("program", metavar="[STAGE]", required=False)
@click.argument("question", nargs=-1)
@click.option("--reply", help="The model's reply, which an after-reply stage needs.")
@click.option("--memory", "entries", metavar="TEXT", multiple=True, help="An entry for `memory`. May be repeated.")
@click.option("--results", metavar="JSON", default="{}", callback=_parse_results, help="What earlier stages returned.")
@click.option(
    "--profile",
    type=click.Choice([*PROFILES]),
    default=DEFAULT_PROFILE,
    show_default=True,
    envvar="MEMPROXY_PROFILE",
    show_envvar=True,
    help="What the stage gets as `profile`.",
)
@stage_options
@click.version_option(VERSION, prog_name="qwen-stage")
def main(
    program: str | None,
    question: tuple[str, ...],
    reply: str | None,
    entries: tuple[str, ...],
    results: dict[str, Any],
    profile: str,
    stages: StageSettings,
) -> None:
    """Try one STAGE on a QUESTION, without the proxy, and show its work order, output and time.

    STAGE is a name in the stages folder, or a path. It really runs, even if the control file switches it off.
    Exits with 1 if the proxy would skip it. With no STAGE, shows what is hooked in.
    """
    if program is None:
        _show(f"Stages in {stages.folder or 'no folder'}", "\n".join(_scan(stages).lines()) or "none")
        return
    stage = _find(program, stages)
    if not question:
        raise click.UsageError("give a question after the stage")
    if (stage.hook == AFTER_REPLY) != (reply is not None):
        raise click.UsageError(f"{stage.name} hooks in at {stage.hook}: {'give' if reply is None else 'omit'} --reply")

    query = " ".join(question)
    messages = json.dumps([{"role": "user", "content": query}])
    order = WorkOrder(stages, profile, query, messages, "\n".join(f"- {entry}" for entry in entries), results, reply)
    _show("Stage", "\n".join(Catalog((stage,)).lines()))
    _show("Work order", _pretty(json.loads(order.encode())))
    with _showing_log():
        outcome = run_chain([stage], order, Event())
    if outcome.runs[0].skipped:
        sys.exit(1)
    _show("Output", _pretty(outcome.runs[0].output))
    if outcome.context:
        _show("Added after the question", outcome.context)
    if outcome.memory is not None:
        _show("Sent in place of the entries", outcome.memory or "nothing")


def _scan(settings: StageSettings) -> Catalog:
    return Scanner(settings, settings.folder).scan() if settings.folder else Catalog()


def _find(program: str, settings: StageSettings) -> Stage:
    path = Path(program)
    if path.is_file() or path.name != program:
        settings = replace(settings, folder=path.absolute().parent)
    catalog = _scan(settings)
    for stage in catalog.stages:
        if path.name in (stage.name, stage.path.stem):
            return stage
    reasons = [problem for problem in catalog.problems if problem.startswith(f"stage {path.name}")]
    names = ", ".join(stage.name for stage in catalog.stages) or "none"
    absent = f"{path.name} is not among the stages in {settings.folder or 'no folder'} ({names})"
    raise click.ClickException(visible(reasons[0] if reasons else absent))


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"  {visible(record.getMessage())}")


@contextmanager
def _showing_log() -> Iterator[None]:
    click.secho("Log", bold=True)
    handler, level = _Echo(), log.level
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _show(title: str, text: str) -> None:
    click.secho(visible(title), bold=True)
    for line in text.split("\n"):
        click.echo(f"  {visible(line)}")

"""The `qwen-propose` command."""

import re
import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from memcommon import VERSION
from memcommon.client import CHAT_PATH
from memcommon.embedding_model import DEFAULT_MODEL, NO_MODEL
from memcommon.paths import memdir
from memcommon.profiles import DEFAULT_PROFILE, PROFILES
from memproposer import options
from memproposer.display import printable, say
from memproposer.dry_run import forecast
from memproposer.errors import ProposerError
from memproposer.model import running_profile
from memproposer.options import option
from memproposer.outcome import Ending
from memproposer.output import Output
from memproposer.plan import make_plan
from memproposer.run import Run
from memproposer.settings import Settings
from memproposer.state import State, locked_state
from memproposer.summary import summary
from memproposer.transcripts.markers import Markers

_INTERRUPTED = 130
_BY_PROFILE = "the profile's"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("files", nargs=-1, type=click.Path(readable=False, path_type=Path), envvar="PROPOSE_INPUTS")
@option(
    "--profile",
    type=click.Choice(list(PROFILES)),
    show_default=f"the one of --servers that is running, or {DEFAULT_PROFILE}",
    help="The model's settings.",
)
@option(
    "--out",
    metavar="PATH",
    default=lambda: str(memdir() / "proposals.json"),
    show_default="$MEMDIR/proposals.json",
    help="The proposals file to create, or a folder for a new dated one. A file is never overwritten.",
)
@option("--url", type=options.url, show_default=_BY_PROFILE, help="The model's server.")
@option("--model", metavar="NAME", show_default=_BY_PROFILE, help="The model's name. Each name has its own record.")
@option(
    "--chunk-chars", type=click.IntRange(50, 100_000), show_default=_BY_PROFILE, help="The most text in one question."
)
@option(
    "--timeout",
    type=options.seconds,
    show_default=_BY_PROFILE,
    help="How long to wait for one answer, and for the model to load.",
)
@option("--servers", type=options.servers, metavar="4b=URL,05b=URL", help="Where each profile's server is, in Compose.")
@option(
    "--state",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    default=lambda: memdir() / "qwen_propose_state.json",
    show_default="$MEMDIR/qwen_propose_state.json",
    help="The record of what each model has read, as hashes.",
)
@option("--all", "read_all", is_flag=True, help="Also read what the screen finds unlikely to hold a fact.")
@option("--since", type=options.day, metavar="YYYY-MM-DD", help="Leave out what is dated before this day.")
@option(
    "--time-budget",
    type=options.time_span,
    metavar="TIME",
    help="Stop within this time, such as 8h or 90m. The likeliest text goes first, and the next run goes on.",
)
@option(
    "--embedding-model",
    metavar="MODEL",
    default=DEFAULT_MODEL,
    envvar="MEMSTORE_EMBEDDING_MODEL",
    help=f"For the screen: a Hugging Face name (fetched once), a folder, or {NO_MODEL} to read everything.",
)
@option("--force", is_flag=True, help="Read the transcripts again, even if they are unchanged.")
@option("--operator-marker", type=options.pattern, metavar="RE", help="Matches the line where a turn of yours starts.")
@option("--assistant-marker", type=options.pattern, metavar="RE", help="The same for the assistant. Give both or none.")
@option("--dry-run", is_flag=True, help="Show the chunks, their tokens and the expected time. Write nothing.")
@option("--verbose", is_flag=True, help="Show each dropped suggestion and why; with --dry-run, each chunk's text.")
@click.version_option(VERSION, prog_name="qwen-propose")
def main(files: tuple[Path, ...], out: str, state: Path, dry_run: bool, **given: Any) -> None:
    """Suggest memory entries from transcripts, each backed by a checked quote. Nothing goes live until you approve it.

    FILES are transcripts or folders of them (by default $PROPOSE_INPUTS, with colons between them): Markdown, text,
    or exports from llama-server's page, ChatGPT, Claude.ai, Open WebUI and others. The model reads only the sentences
    that a quick screen finds likely to hold a fact.

    The exit status is 0 on success, 1 if a file or a chunk failed, 2 for wrong usage and 130 when interrupted.
    """
    say(f"qwen_propose {VERSION}")
    if not files:
        raise click.UsageError("Name at least one transcript or folder.")
    output = Output(out)
    if output.obstacle and not dry_run:
        raise click.UsageError(printable(output.obstacle))
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # `docker stop` is a Ctrl-C
    try:
        settings = _settings(files, dry_run, **given)
        say(settings.describe())
        if dry_run:
            sys.exit(_dry_run(settings, state))
        sys.exit(_run(settings, state, output))
    except ProposerError as error:
        raise click.ClickException(printable(str(error))) from error
    except KeyboardInterrupt:
        say("Stopped. Next: run this again; no finished chunk is lost.")
        sys.exit(_INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _settings(
    files: tuple[Path, ...],
    dry_run: bool,
    *,
    profile: str | None,
    servers: dict[str, str] | None,
    url: str | None,
    model: str | None,
    chunk_chars: int | None,
    timeout: float | None,
    operator_marker: re.Pattern[str] | None,
    assistant_marker: re.Pattern[str] | None,
    **unchanged: Any,
) -> Settings:
    if bool(operator_marker) != bool(assistant_marker):
        raise click.UsageError("Give both --operator-marker and --assistant-marker, or neither.")
    markers = Markers(operator_marker, assistant_marker) if operator_marker and assistant_marker else None

    candidates = {name: address for name, address in (servers or {}).items() if profile in (None, name)}
    no_model = ""
    if candidates and not url:
        patience = timeout or PROFILES[DEFAULT_PROFILE].call_timeout
        try:
            profile = running_profile(candidates, 0 if dry_run else patience)
        except ProposerError as error:
            no_model = str(error)  # a dry run and ready-made memories need none

    chosen = PROFILES[profile or DEFAULT_PROFILE]
    return Settings(
        inputs=files,
        profile=chosen.name,
        url=url or candidates.get(chosen.name) or f"http://127.0.0.1:{chosen.server_port}{CHAT_PATH}",
        model=model or chosen.model,
        chunk_chars=chunk_chars or chosen.chunk_chars,
        timeout=timeout or chosen.call_timeout,
        markers=markers,
        in_compose=bool(servers),
        no_model=no_model,
        **unchanged,
    )


def _dry_run(settings: Settings, state_path: Path) -> int:
    state = State(state_path)
    plan = make_plan(settings, state)
    _print(forecast(settings, plan, state))
    return int(plan.unreadable > 0)


def _run(settings: Settings, state_path: Path, output: Output) -> int:
    started = time.monotonic()
    with locked_state(state_path) as state:
        output.prepare()
        plan = make_plan(settings, state)
        outcome = Run(settings, plan, state, output, started).complete()
    _print(summary(settings, plan, outcome, output))
    if outcome.ending is Ending.INTERRUPTED:
        return _INTERRUPTED
    return int(plan.unreadable > 0 or outcome.failed > 0 or outcome.ending is Ending.FAULT)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))

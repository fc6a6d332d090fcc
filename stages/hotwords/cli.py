"""The `hotwords` command."""

import json
from pathlib import Path
from typing import Any

import click

from hotwords import arrays
from hotwords.database import HotwordsError
from hotwords.forget import forget_all, forget_label, forget_words
from hotwords.pseudo import pseudo_query
from hotwords.terms import format_array
from memcommon import VERSION
from memcommon.decoding import ENCODINGS, decode
from memcommon.paths import hotwords_db

MAX_INPUT_BYTES = 16 << 20

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HotwordsError as error:
            raise click.ClickException(str(error)) from error


def _check_label(_context: click.Context, _option: click.Parameter, label: str | None) -> str | None:
    if label and not label.isprintable():
        raise click.BadParameter("a label is one line of printable text")
    return label


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default=hotwords_db,
    show_default="$MEMDIR/hotwords.db",
    envvar="HOTWORDS_DB",
    show_envvar=True,
    help="The database of stored arrays.",
)
@click.version_option(VERSION, prog_name="hotwords")
@click.pass_context
def main(ctx: click.Context, db: Path) -> None:
    """Store the distinctive terms of texts, and find the terms related to a question."""
    ctx.obj = db.expanduser()


@main.command()
@click.argument("text", nargs=-1)
@click.option("--label", default="", callback=_check_label, help="A name by which to list and forget the array.")
@click.pass_obj
def add(db: Path, text: tuple[str, ...], label: str) -> None:
    """Store the hot-term array of TEXT, or of standard input."""
    stored = arrays.add(db, _text_or_stdin(text), label)
    if not stored:
        raise click.ClickException(f"nothing stored: {arrays.NO_TERMS}")
    click.echo("\n".join(stored.receipt()))


@main.command()
@click.argument("query", nargs=-1)
@json_option
@click.pass_obj
def pseudo(db: Path, query: tuple[str, ...], as_json: bool) -> None:
    """Print the terms of QUERY, or of standard input, then `|` and related terms. Stores nothing."""
    found = pseudo_query(db, _text_or_stdin(query))
    click.echo(json.dumps(found.as_results(), ensure_ascii=False) if as_json else found.line)


@main.command("list")
@click.option("--last", type=click.IntRange(1, 10**9), metavar="N", help="Only the N newest arrays.")
@json_option
@click.pass_obj
def list_arrays(db: Path, last: int | None, as_json: bool) -> None:
    """Show the stored arrays, oldest first: id, time, label and weighted terms."""
    stored = arrays.newest(db, last)
    if as_json:
        click.echo(json.dumps([array._asdict() for array in stored], ensure_ascii=False))
    elif not stored:
        click.echo("No arrays are stored.", err=True)
    else:
        lines = (f"{each.id}\t{each.created_at}\t{each.label}\t{format_array(each.terms)}" for each in stored)
        click.echo("\n".join(lines))


@main.command()
@click.option("--label", callback=_check_label, help="Remove the arrays with this label. A final * means any ending.")
@click.option("--term", "terms", multiple=True, help="Take this word, or this sentence's words, out of every array.")
@click.option("--all", "everything", is_flag=True, help="Remove every array.")
@click.pass_obj
def forget(db: Path, label: str | None, terms: tuple[str, ...], everything: bool) -> None:
    """Remove arrays or terms, leaving no trace in the file. Exits with 1 if a label or term matches nothing."""
    if [label is not None, bool(terms), everything].count(True) != 1:
        raise click.UsageError("give one of --label, --term and --all")
    if terms:
        count, done = forget_words(terms, db), "changed"
    elif label is not None:
        count, done = forget_label(label, db), "removed"
    else:
        count, done = forget_all(db), "removed"
    if not count and not everything:
        raise click.ClickException("no stored array matches; `hotwords list` shows them")
    click.echo(f"{done} {count} array{'' if count == 1 else 's'}")


def _text_or_stdin(words: tuple[str, ...]) -> str:
    if words:
        return " ".join(words)
    data = click.open_file("-", "rb").read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise HotwordsError(f"standard input is over the limit of {MAX_INPUT_BYTES >> 20} MiB")
    text = decode(data)
    if text is None:
        raise HotwordsError(f"standard input is not text in {ENCODINGS}")
    return text

"""The `contextdef` command."""

import json

import click

from contextdef.ask import DEFAULT_URL, URL_VARIABLE, ContextdefError, define
from memcommon import VERSION


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("question", nargs=-1)
@click.option(
    "--url", default=DEFAULT_URL, show_default=True, envvar=URL_VARIABLE, show_envvar=True, help="The 0.5B server."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as the stage does.")
@click.version_option(VERSION, prog_name="contextdef")
def main(question: tuple[str, ...], url: str, as_json: bool) -> None:
    """Ask the 0.5B model for the subject, intent and terms of QUESTION, or of standard input.

    Terms that are not in the question are marked [+].
    """
    text = " ".join(question) if question else click.open_file("-", encoding="utf-8-sig", errors="replace").read()
    if not text.strip():
        raise click.UsageError("the question is empty")
    try:
        definition = define(text, url)
    except ContextdefError as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        click.echo(json.dumps(definition.as_results(), ensure_ascii=False))
    else:
        click.echo(f"Subject: {definition.subject}\nIntent: {definition.intent}\nTerms: {', '.join(definition.terms)}")

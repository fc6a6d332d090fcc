"""`memstore recall` and `memstore reindex`."""

import json
from contextlib import closing

import click

from memcommon.embedding_model import NO_MODEL
from memcommon.envelope import without_envelope
from memcommon.options import prefixed_option
from memcommon.profiles import DEFAULT_PROFILE, PROFILES
from memstore.commands.display import hint, line
from memstore.entries import MAX_TEXT_CHARS
from memstore.options import standing_options
from memstore.recall.options import budget_option, model_option
from memstore.recall.recaller import Match, Recaller
from memstore.standing import Standing, StandingSize
from memstore.store import Store
from memstore.wording import count_of


@click.command()
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--previous", metavar="QUESTION", default="", help="The question before it, for a follow-up.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@prefixed_option(
    "MEMPROXY",
    "--profile",
    type=click.Choice(list(PROFILES)),
    default=DEFAULT_PROFILE,
    help="The model, which gives the default of --standing-tokens.",
)
@standing_options
@budget_option
@model_option
@click.pass_obj
def recall(
    store: Store,
    words: tuple[str, ...],
    previous: str,
    as_json: bool,
    profile: str,
    standing_tokens: int | None,
    limit: int | None,
    recall_chars: int,
    embedding_model: str,
) -> None:
    """Show the entries that would be sent beside QUESTION, with their scores."""
    question = without_envelope(" ".join(words))
    size = StandingSize.for_profile(profile, standing_tokens, limit)
    standing = {entry.id for entry in Standing(store, size).entries()}
    matches = []
    with closing(Recaller(store, embedding_model)) as recaller:
        if not recall_chars:
            hint("Recall is off, because --recall-chars is 0.")
        elif not recaller.has_live_entry_beyond(standing):
            hint("Nothing needs recalling: every approved entry is sent with every chat. To try recall, add --limit 0.")
        else:
            recaller.wait()
            matches = recaller.recall(question, previous=previous, standing=standing, budget=recall_chars)
            unlimited = recaller.recall(question, previous=previous, standing=(), budget=MAX_TEXT_CHARS)
            _explain_a_missing_best(unlimited, standing, recall_chars)
            if not matches:
                hint("Nothing would be recalled.")

    if as_json:
        click.echo(json.dumps([entry._asdict() | {"score": round(score, 3)} for entry, score in matches], indent=2))
    else:
        click.echo("".join(f"{score:.2f}  {line(entry)}\n" for entry, score in matches), nl=False)


def _explain_a_missing_best(unlimited: list[Match], standing: set[int], recall_chars: int) -> None:
    if not unlimited:
        return
    best = max(unlimited, key=lambda match: match.score).entry
    if best.id in standing:
        hint(f"The best match is sent with every chat: {line(best).lstrip()}")
    elif len(best.text) > recall_chars:
        hint(f"The best match, entry {best.id}, is too long: it needs --recall-chars {len(best.text)}.")


@click.command()
@model_option
@click.pass_obj
def reindex(store: Store, embedding_model: str) -> None:
    """Throw away the vectors that recall uses, and compute them again."""
    with store.database.writing() as db:
        db.execute("DELETE FROM vectors")
    with closing(Recaller(store, embedding_model)) as recaller:
        recaller.wait()
        has_entries = recaller.has_live_entry_beyond(())
    with store.database.reading() as db:
        (indexed,) = db.execute("SELECT count(*) FROM vectors").fetchone()
    if not indexed and embedding_model != NO_MODEL and has_entries:
        raise click.ClickException("no vectors could be stored")
    click.echo(f"Stored the vectors of {count_of(indexed)}.")

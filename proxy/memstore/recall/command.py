"""`memstore recall` and `memstore reindex`."""

import json
from contextlib import closing

import click

from memstore.entries import visible
from memstore.options import limit_option
from memstore.recall.options import budget_option, model_option
from memstore.recall.recaller import Recaller
from memstore.store import Store


@click.command()
@click.argument("question")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@limit_option
@budget_option
@model_option
@click.pass_obj
def recall(store: Store, question: str, as_json: bool, limit: int, recall_chars: int, embedding_model: str) -> None:
    """Show the entries that would be sent beside QUESTION, with their scores."""
    standing = {entry.id for entry in store.standing(limit)}
    with closing(Recaller(store, embedding_model)) as recaller:
        recaller.wait()
        matches = recaller.recall(question, standing=standing, budget=recall_chars)
    if as_json:
        click.echo(json.dumps([match.entry._asdict() | {"score": match.score} for match in matches]))
        return
    for entry, score in matches:
        click.echo(f"{score:.2f}  {entry.id}  {visible(entry.text)}")


@click.command()
@model_option
@click.pass_obj
def reindex(store: Store, embedding_model: str) -> None:
    """Throw away the vectors that recall uses, and compute them again."""
    with store.database.writing() as db:
        db.execute("DELETE FROM vectors")
    with closing(Recaller(store, embedding_model)) as recaller:
        recaller.wait()

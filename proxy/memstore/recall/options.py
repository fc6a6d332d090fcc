"""The recall options that `memstore` and the proxy share."""

import click

from memcommon.embedding_model import DEFAULT_MODEL, NO_MODEL

DEFAULT_BUDGET = 400

model_option = click.option(
    "--embedding-model",
    metavar="MODEL",
    default=DEFAULT_MODEL,
    show_default=True,
    envvar="MEMSTORE_EMBEDDING_MODEL",
    show_envvar=True,
    help=f"For recall by meaning: a Hugging Face name (fetched once), a folder, or {NO_MODEL} for words only.",
)
budget_option = click.option(
    "--recall-chars",
    type=click.IntRange(min=0),
    default=DEFAULT_BUDGET,
    show_default=True,
    envvar="MEMPROXY_RECALL_CHARS",
    show_envvar=True,
    help="The most characters of recalled entries to send with one question. 0 turns recall off.",
)

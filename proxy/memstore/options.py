"""The options that `memstore` and the proxy share."""

from pathlib import Path

import click

from memcommon.options import prefixed_option, with_options
from memcommon.paths import memdir, memstore_db

# By profile. The small model's facts go beside each question, so it reads them again at every turn.
DEFAULT_STANDING_TOKENS = {"4b": 800, "05b": 200}

db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default=memstore_db,
    show_default="$MEMDIR/memstore.db",
    envvar="MEMSTORE_DB",
    show_envvar=True,
    help="The store's database.",
)
standing_options = with_options(
    prefixed_option(
        "MEMPROXY",
        "--standing-tokens",
        type=click.IntRange(min=0),
        show_default=", ".join(f"{tokens} for {profile}" for profile, tokens in DEFAULT_STANDING_TOKENS.items()),
        help="About how many tokens of entries stand in every chat. Corrections and importance 3 stand even beyond it.",
    ),
    prefixed_option(
        "MEMPROXY",
        "--limit",
        type=click.IntRange(min=0),
        help="How many entries stand in every chat, instead of --standing-tokens.",
    ),
)
proposals_option = click.option(
    "--proposals",
    type=click.Path(file_okay=False, path_type=Path),
    default=memdir,
    show_default="$MEMDIR",
    envvar="MEMSTORE_PROPOSALS",
    show_envvar=True,
    help="The folder in which the proposer's proposals*.json files wait.",
)

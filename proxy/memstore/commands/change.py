"""The commands that change entries: add, approve, reject, edit and forget."""

from typing import Any

import click

from memstore.commands.display import hint, report
from memstore.dates import suggested_expiry
from memstore.entries import KINDS
from memstore.operations import Operations
from memstore.store import Filter, Store
from memstore.wording import count_of

_ADD_VERBS = {"added": "Added", "changed": "Changed", "known": "Already stored as"}

ids_argument = click.argument("ids", metavar="ID...", type=int, nargs=-1)
kind_option = click.option("--kind", type=click.Choice(KINDS), help="A correction stands in every chat.")
importance_option = click.option(
    "--importance", type=click.IntRange(1, 3), metavar="1|2|3", help="2 is ordinary; 3 stands in every chat."
)
expires_option = click.option("--expires", metavar="YYYY-MM-DD|never", help="The last day on which it is sent.")
replace_option = click.option(
    "--replace", "replacing", type=int, metavar="ID", multiple=True, help="Reject this older entry in the same step."
)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@kind_option
@importance_option
@expires_option
@replace_option
@click.pass_obj
def add(store: Store, /, words: tuple[str, ...], replacing: tuple[int, ...], **options: Any) -> None:
    """Store a fact that you state yourself. It is approved at once.

    With - for TEXT it is read from standard input, which keeps it out of the shell's history.
    """
    entry, outcome, replaced = Operations(store).add(_text(words), replacing=replacing, **_changes(**options))
    report(_ADD_VERBS[outcome], [entry])
    report("Rejected", replaced)
    last_day = suggested_expiry(entry.text, entry.said_on)
    if last_day and options["expires"] is None and not entry.expires_on:
        hint(
            f"That sounds like a plan. To stop sending it afterwards: `memstore edit {entry.id} --expires {last_day}`."
        )


@click.command()
@ids_argument
@click.option("--all", "everything", is_flag=True, help="Approve every pending entry.")
@importance_option
@expires_option
@replace_option
@click.pass_obj
def approve(
    store: Store, /, ids: tuple[int, ...], everything: bool, replacing: tuple[int, ...], **options: Any
) -> None:
    """Let entries reach the model."""
    if bool(ids) == everything:
        raise click.UsageError("Give either the ids to approve or --all.")
    if everything and replacing:
        raise click.UsageError("Give the id of the entry that replaces it: --replace does not go with --all.")
    chosen = ids or store.ids(Filter("pending"))
    if not chosen:
        hint("Nothing is pending.")
        return
    decision = Operations(store).approve(chosen, replacing=replacing, **_changes(**options))
    approved = store.get_many(decision.ids)
    report("Approved", approved)
    report("Rejected", store.get_many(replacing))
    corrections = [str(entry.id) for entry in approved if entry.kind == "correction"]
    if corrections:
        click.echo(
            f"{count_of(len(corrections), 'correction', 'corrections')} will stand in every chat: "
            f"{', '.join(corrections)}. `memstore edit ID --kind fact` makes one an ordinary fact."
        )


@click.command()
@ids_argument
@click.pass_obj
def reject(store: Store, ids: tuple[int, ...]) -> None:
    """Keep entries from the model. Their texts stay in the store, so that they are not proposed again."""
    if not ids:
        raise click.UsageError("Give the ids to reject.")
    report("Rejected", store.get_many(Operations(store).reject(ids).ids))


@click.command()
@click.argument("entry_id", metavar="ID", type=int)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@kind_option
@importance_option
@expires_option
@click.option("--said", metavar="YYYY-MM-DD|unknown", help="The day on which you said it. The later fact is current.")
@click.pass_obj
def edit(store: Store, /, entry_id: int, words: tuple[str, ...], **options: Any) -> None:
    """Change an entry's text, kind, importance or dates. Its id and status stay."""
    changes = _changes(**options)
    if words:
        changes["text"] = _text(words)
    if all(value is None for value in changes.values()):
        raise click.UsageError("Give a new TEXT, --kind, --importance, --expires or --said.")
    report("Changed", Operations(store).edit([entry_id], **changes))


@click.command()
@ids_argument
@click.option("--source", metavar="NAME", help="Forget everything from this source (see `memstore sources`).")
@click.pass_obj
def forget(store: Store, ids: tuple[int, ...], source: str | None) -> None:
    """Erase entries for good: from the store, the log, hot words, recorded chats and waiting proposals."""
    if bool(ids) == bool(source):
        raise click.UsageError("Give either the ids to forget or --source.")
    operations = Operations(store)
    forgotten = operations.forget_source(source) if source else operations.forget(ids)
    report("Forgot", forgotten)
    repeating = " ".join(map(str, operations.ids_repeating(forgotten)))
    if repeating:
        hint(f"Other entries may say the same, and were kept: {repeating}. See `memstore show ID`.")


def _text(words: tuple[str, ...]) -> str:
    if words == ("-",):
        return str(click.open_file("-", encoding="utf-8-sig", errors="surrogateescape").read(2**20))
    return " ".join(words)


def _changes(expires: str | None = None, said: str | None = None, **fields: Any) -> dict[str, Any]:
    """Name the options as `Operations` does, for which an empty date clears the field."""
    if expires is not None:
        fields["expires_on"] = "" if expires == "never" else expires
    if said is not None:
        fields["said_on"] = "" if said == "unknown" else said
    return fields

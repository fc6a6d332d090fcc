"""`memstore review`: the pending entries one by one, a key for each."""

from collections import Counter, deque
from contextlib import closing
from pathlib import Path

import click

from memstore.commands.card import card
from memstore.commands.display import hint, line
from memstore.commands.keyboard import ask_key, ask_line
from memstore.dates import suggested_expiry
from memstore.entries import Entry, visible
from memstore.errors import BadInput
from memstore.inbox import Inbox
from memstore.operations import Operations
from memstore.options import proposals_option
from memstore.recall.options import model_option
from memstore.recall.recaller import Recaller
from memstore.store import Decision, Filter, Store
from memstore.wording import count_of

KEYS = """\
a      approve
1 2 3  approve with that importance (3 stands in every chat)
o      overwrite the similar entry: approve this one and reject that one
r      reject, so that it is not proposed again
s      skip, and leave it pending
e      edit the text
k      switch the kind between fact and correction
x      set the expiry date
u      undo the last decision
q      quit"""
_ALIASES = {"y": "a", "n": "r", " ": "s"}


@click.command(epilog=f"\b\n{KEYS}")
@click.option("--source", metavar="NAME", help="Only entries from this source.")
@proposals_option
@model_option
@click.pass_obj
def review(store: Store, source: str | None, proposals: Path, embedding_model: str) -> None:
    """Go through the pending entries, with one key for each. Each decision is saved at once."""
    pending = store.ids(Filter("pending", source_id=source))
    if pending:
        with closing(Recaller(store, embedding_model)) as recaller:
            _Review(store, recaller, pending).run()
    elif source is None:
        hint("Nothing is pending.")
    else:
        hint("Nothing is pending from that source: see `memstore sources`.")
    waiting = Inbox(proposals).names()
    if waiting:
        hint(f"{count_of(len(waiting), 'file', 'files')} of proposals not loaded yet: see `memstore propose`.")


class _Review:
    def __init__(self, store: Store, recaller: Recaller, pending: list[int]) -> None:
        self._store = store
        self._operations = Operations(store)
        self._recaller = recaller
        self._queue = deque(pending)
        self._done: list[tuple[int, Decision | None]] = []  # with None for a skip

    def run(self) -> None:
        try:
            while self._queue:
                self._review_first()
        except (EOFError, KeyboardInterrupt):
            click.echo()
        tally = Counter(decision.status for _, decision in self._done if decision)
        left = self._store.count(Filter("pending"))
        click.echo(f"\n{tally['approved']:,} approved, {tally['rejected']:,} rejected, {left:,} still pending.")

    def _review_first(self) -> None:
        entry = self._first_as_stored()
        if entry is None or entry.status != "pending":
            self._queue.popleft()  # decided elsewhere since the review began
            return
        self._recaller.wait()
        similar = [match.entry for match in self._recaller.similar(entry.text, other_than=entry.id)]
        done = len(self._done)
        position = f"{done + 1:,} of {done + len(self._queue):,}"
        click.echo(card(entry, similar, position, newer=self._recaller.newer_than(entry)))
        overwrite = "[o]verwrite " if similar else ""
        prompt = f"[a]pprove [1/2/3] {overwrite}[r]eject [s]kip [e]dit [u]ndo [q]uit [?] "
        while True:
            key = ask_key(prompt)
            if self._first_as_stored() != entry:
                click.secho("That entry has just been changed elsewhere, so the key was not used.", fg="yellow")
                return
            try:
                if self._act(_ALIASES.get(key, key), entry, similar):
                    return
            except BadInput as error:
                click.secho(f"Not done: {visible(str(error))}.", fg="yellow")

    def _first_as_stored(self) -> Entry | None:
        return next(iter(self._store.get_many([self._queue[0]])), None)

    def _act(self, key: str, entry: Entry, similar: list[Entry]) -> bool:
        """Carry out the key, and return whether the card on the screen is done with."""
        match key:
            case "a":
                self._note(self._operations.approve([entry.id]))
            case "1" | "2" | "3":
                self._note(self._operations.approve([entry.id], importance=int(key)))
            case "o":
                self._note(self._operations.replace([_choose(similar).id], by=entry.id))
            case "r":
                self._note(self._operations.reject([entry.id]))
            case "s":
                self._done.append((self._queue.popleft(), None))
            case "e":
                self._operations.edit([entry.id], text=ask_line("Text: ", entry.text) or entry.text)
            case "k":
                self._operations.edit([entry.id], kind="fact" if entry.kind == "correction" else "correction")
            case "x":
                offered = entry.expires_on or suggested_expiry(entry.text, entry.said_on) or ""
                last_day = ask_line("Last day to send it (YYYY-MM-DD, or nothing for none): ", offered)
                self._operations.edit([entry.id], expires_on=last_day)
            case "u":
                self._undo()
            case "q":
                raise EOFError
            case _:
                click.echo(KEYS)
                return False
        return True

    def _note(self, decision: Decision) -> None:
        self._done.append((self._queue.popleft(), decision))
        for decided in self._store.get_many(decision.ids) + self._store.get_many(decision.replaced):
            colour = "green" if decided.status == "approved" else "red"
            click.secho(f"{decided.status.capitalize()} {line(decided).lstrip()}", fg=colour)

    def _undo(self) -> None:
        if not self._done:
            raise BadInput("there is nothing to undo")
        entry_id, decision = self._done.pop()
        if decision and entry_id not in self._operations.undo(decision):
            raise BadInput(f"entry {entry_id} has since been changed elsewhere")
        self._queue.appendleft(entry_id)


def _choose(similar: list[Entry]) -> Entry:
    if not similar:
        raise BadInput("no approved entry is similar to this one")
    if len(similar) == 1:
        return similar[0]
    by_id = {str(entry.id): entry for entry in similar}
    answer = ask_line(f"Replace which ({', '.join(by_id)})? ")
    if answer not in by_id:
        raise BadInput("that is none of the similar entries")
    return by_id[answer]

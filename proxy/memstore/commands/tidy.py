"""`memstore tidy`: the likely conflicts and duplicates one by one, a key for each."""

import json
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import partial

import click

from memstore.commands.card import pair_card
from memstore.commands.display import hint, report
from memstore.commands.keyboard import ask_key
from memstore.operations import Operations
from memstore.recall.options import model_option
from memstore.recall.recaller import Pair, Recaller
from memstore.store import Store
from memstore.wording import count_of

KEYS = """\
n  keep the newer entry, and reject the older
o  keep the older entry, and reject the newer
b  keep both, and do not ask again
s  skip
u  undo the last decision
q  quit"""
_PROMPT = "Keep the [n]ewer, the [o]lder or [b]oth? [s]kip [u]ndo [q]uit [?] "
_MOST_PAIRS = 1_000


@click.command(epilog=f"\b\n{KEYS}")
@click.option("--list", "only_list", is_flag=True, help="Print the pairs, and ask nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the pairs as JSON, and ask nothing.")
@model_option
@click.pass_obj
def tidy(store: Store, only_list: bool, as_json: bool, embedding_model: str) -> None:
    """Go through the approved entries that seem to conflict with or repeat another. Nothing is erased."""
    with closing(Recaller(store, embedding_model)) as recaller:
        recaller.wait()
        pairs = recaller.untidy_pairs(limit=_MOST_PAIRS)
        if as_json:
            listed = [{"kind": kind, "older": old._asdict(), "newer": new._asdict()} for old, new, kind in pairs]
            click.echo(json.dumps(listed, indent=2))
        elif not pairs:
            hint("No conflicts or duplicates were found.")
        elif only_list:
            for number, pair in enumerate(pairs, 1):
                click.echo(pair_card(pair, f"{number:,} of {len(pairs):,}"))
        else:
            _Tidying(store, recaller, pairs).run()
    if len(pairs) == _MOST_PAIRS:
        hint(f"Only the latest {_MOST_PAIRS:,} pairs were taken. Run this again when they are settled.")


class _Tidying:
    def __init__(self, store: Store, recaller: Recaller, pairs: list[Pair]) -> None:
        self._store = store
        self._operations = Operations(store)
        self._recaller = recaller
        self._total = len(pairs)
        self._queue = deque(pairs)
        self._done: list[tuple[list[Pair], Callable[[], object] | None]] = []  # the queue before, and how to undo

    def run(self) -> None:
        try:
            while self._queue:
                self._ask_about_first()
        except (EOFError, KeyboardInterrupt):
            click.echo()
        settled = sum(undo is not None for _, undo in self._done)
        click.echo(f"\n{count_of(settled, 'pair', 'pairs')} settled.")

    def _ask_about_first(self) -> None:
        pair = self._queue[0]
        if not self._is_as_stored(pair):
            self._queue.popleft()  # an earlier decision has settled it
            return
        click.echo(pair_card(pair, f"{self._total - len(self._queue) + 1:,} of {self._total:,}"))
        key = ask_key(_PROMPT)
        if key == "q":
            raise EOFError
        if key == "u":
            self._undo()
        elif key not in ("n", "o", "b", "s"):
            click.echo(KEYS)
        elif not self._is_as_stored(pair):
            click.secho("One of these has just been changed elsewhere, so the key was not used.", fg="yellow")
        else:
            self._done.append((list(self._queue), self._settle(key, pair)))
            self._queue.popleft()

    def _is_as_stored(self, pair: Pair) -> bool:
        shown = {(entry.id, entry.text) for entry in (pair.older, pair.newer)}
        stored = self._store.get_many([pair.older.id, pair.newer.id])
        return shown == {(entry.id, entry.text) for entry in stored if entry.live}

    def _settle(self, key: str, pair: Pair) -> Callable[[], object] | None:
        """Carry out the key, and return how to undo that."""
        if key == "s":
            return None
        if key == "b":
            self._recaller.keep_both(pair.older.id, pair.newer.id)
            return partial(self._recaller.keep_both, pair.older.id, pair.newer.id, undo=True)
        kept, dropped = (pair.newer, pair.older) if key == "n" else (pair.older, pair.newer)
        decision = self._operations.replace([dropped.id], by=kept.id)
        report("Rejected", [dropped])
        return partial(self._operations.undo, decision)

    def _undo(self) -> None:
        if not self._done:
            click.secho("There is nothing to undo.", fg="yellow")
            return
        queue, undo = self._done.pop()
        if undo:
            undo()
        self._queue = deque(queue)

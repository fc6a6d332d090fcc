"""These are the changes that forms and the API can ask for. A method's parameters are its fields.

The rules are those of `memstore.operations`. This module only chooses the entries and words the answer.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from memproxy.http.errors import ProxyError
from memproxy.page.fields import UPLOAD_LIMITS, Upload
from memproxy.page.history import History
from memstore.dates import in_words, suggested_expiry
from memstore.entries import Kind, Status, is_invisible, spelled_out
from memstore.errors import BadInput, NoSuchEntry
from memstore.exchange import read_import, read_proposals
from memstore.inbox import Inbox
from memstore.operations import Operations
from memstore.recall.recaller import Recaller
from memstore.store import Decision, Filter, Loaded, Store
from memstore.wording import count_of

# Recall indexes the store in memory, so uploads must not add up to more than the proxy's container holds.
FULL_AT_ENTRIES = 120_000
FULL_AT_BYTES = 100 * 2**20
MOST_COMPARED = 1_000  # The answer to an import waits for this many entries at most to be indexed.

_ADDED = {
    "added": "Added entry {}.",
    "changed": "Entry {} has that text already, and took the new settings.",
    "known": "Entry {} has that text already.",
}


class Done(NamedTuple):
    message: str  # It names entries by id only, so that it may outlive them.
    ids: Sequence[int] = ()
    added: int | None = None
    known: int | None = None
    decision: int | None = None


class Actions:
    """Every method blocks."""

    def __init__(self, store: Store, recaller: Recaller, inbox: Inbox, history: History) -> None:
        self._store = store
        self._operations = Operations(store)
        self._recaller = recaller
        self._inbox = inbox
        self._history = history

    def add(
        self,
        text: str,
        kind: Kind | None = None,
        importance: int | None = None,
        expires_on: str | None = None,
    ) -> Done:
        entry, outcome, _ = self._operations.add(text, kind=kind, importance=importance, expires_on=expires_on)
        sentences = [_ADDED[outcome].format(entry.id)]
        last_day = suggested_expiry(entry.text, entry.said_on)
        if last_day and not entry.expires_on:
            sentences.append(f"It reads like a plan: under Memory you can end it on {in_words(last_day)}.")
        is_new = outcome == "added"
        return Done(" ".join(sentences), [entry.id], added=int(is_new), known=int(not is_new))

    def edit(
        self,
        id: int,
        text: str | None = None,
        kind: Kind | None = None,
        importance: int | None = None,
        expires_on: str | None = None,
        said_on: str | None = None,
    ) -> Done:
        self._operations.edit(
            [id],
            text=self._with_invisible_characters(text, id),
            kind=kind,
            importance=importance,
            expires_on=expires_on,
            said_on=said_on,
        )
        return Done(f"Saved entry {id}.", [id])

    def pin(self, ids: Sequence[int]) -> Done:
        self._operations.pin(ids)
        return Done(f"Pinned {_named(ids)}, to stand in every chat.", ids)

    def unpin(self, ids: Sequence[int]) -> Done:
        self._operations.unpin(ids)
        return Done(f"Unpinned {_named(ids)}.", ids)

    def approve(
        self,
        ids: Sequence[int] = (),
        source: str | None = None,
        count: int | None = None,
        importance: int | None = None,
        replace: Sequence[int] = (),
        text: str | None = None,
        kind: Kind | None = None,
        expires_on: str | None = None,
        said_on: str | None = None,
    ) -> Done:
        chosen = self._choose(ids, source, count, "pending")
        decision = self._operations.approve(
            chosen,
            replacing=replace,
            text=self._with_invisible_characters(text, chosen[0]),
            kind=kind,
            importance=importance,
            expires_on=expires_on,
            said_on=said_on,
        )
        approved = f"Approved {_named(decision.ids)}"
        if not replace:
            return self._decided(decision, "approved", f"{approved}.")
        message = f"{approved} in place of {_named(decision.replaced)}, now rejected."
        return self._decided(decision, f"replaced #{decision.replaced[0]} with", message)

    def reject(self, ids: Sequence[int] = (), source: str | None = None, count: int | None = None) -> Done:
        decision = self._operations.reject(self._choose(ids, source, count, "pending"))
        return self._decided(decision, "rejected", f"Rejected {_named(decision.ids)}.")

    def keep_both(self, older: int, newer: int) -> Done:
        ids = [self._store.get(older).id, self._store.get(newer).id]
        self._recaller.keep_both(older, newer)

        def undo() -> list[int]:
            self._recaller.keep_both(older, newer, undo=True)
            return ids

        number = self._history.add("kept both", ids, undo)
        return Done(f"Kept entries {older} and {newer}.", ids, decision=number)

    def undo(self, decision: int | None = None) -> Done:
        ids = self._history.undo(decision)
        if not ids:
            return Done("Nothing was undone: that decision's entries have since been changed, forgotten or restored.")
        return Done(f"Undid the decision on {_named(ids)}.", ids)

    def forget(self, ids: Sequence[int] = (), source: str | None = None, count: int | None = None) -> Done:
        entries = self._operations.forget(self._choose(ids, source, count, None))
        forgotten = [entry.id for entry in entries]
        return Done(f"Forgot {_named(forgotten)}.", forgotten)

    def load(self, name: str) -> Done:
        return _loaded(self._inbox.load(name, self._store), "proposal", "proposals")

    def propose(self, file: Upload) -> Done:
        drafts = read_proposals(file.data, file.name, UPLOAD_LIMITS)
        return _loaded(self._store.propose(drafts), "proposal", "proposals")

    def import_entries(self, file: Upload) -> Done:
        drafts = read_import(file.data, file.name, UPLOAD_LIMITS)
        loaded = self._store.load(drafts)
        done = _loaded(loaded, "entry", "entries")
        sentences = [done.message]
        pending = sum(draft.status == "pending" for draft in drafts)
        if pending:
            sentences.append(f"Not approved: {count_of(pending)} of the file, which you can check under Review.")
        if loaded.added:
            sentences.append(self._untidiness(loaded.added))
        return done._replace(message=" ".join(sentences))

    def check_room_for_a_file(self) -> None:
        size = self._store.database.path.stat().st_size
        if size >= FULL_AT_BYTES or self._store.count() >= FULL_AT_ENTRIES:
            raise ProxyError(
                413,
                f"the page loads no file into a store of {FULL_AT_ENTRIES:,} entries or {FULL_AT_BYTES >> 20} MB: "
                "allow the proxy more memory (MEMPROXY_MEMORY), then use `memstore import` or `memstore propose`",
            )

    def _untidiness(self, added: int) -> str:
        """Say how many likely conflicts and duplicates the newest entries brought, if that is quick to find out."""
        if self._store.count() > MOST_COMPARED:
            return "Tidy lists any likely conflicts and duplicates."
        newest = [entry.id for entry in self._store.find(newest_first=True, limit=added)]
        self._recaller.wait()
        found = len(self._recaller.untidy_pairs(among=newest, limit=MOST_COMPARED))
        if not found:
            return "No likely conflict or duplicate was found."
        return f"Tidy lists {count_of(found, 'likely conflict or duplicate', 'likely conflicts and duplicates')}."

    def _decided(self, decision: Decision, label: str, message: str) -> Done:
        number = self._history.add(label, decision.ids, partial(self._operations.undo, decision))
        return Done(message, decision.ids, decision=number)

    def _with_invisible_characters(self, edited: str | None, entry_id: int) -> str | None:
        """The edit box spells invisible characters out. Those left in it stay, since some scripts need them."""
        if edited is None:
            return None
        for char in filter(is_invisible, set(self._store.get(entry_id).text)):
            edited = edited.replace(spelled_out(char), char)
        return edited

    def _choose(self, ids: Sequence[int], source: str | None, count: int | None, status: Status | None) -> list[int]:
        """`count` is how many the operator was shown, so that entries which came since are not swept along."""
        if bool(ids) == (source is not None):
            raise BadInput("give either ids or source")
        if source is not None:
            ids = self._store.ids(Filter(status, source_id=source))
        if not ids:
            which = f"{status} entry" if status else "entry"
            raise NoSuchEntry(f"no {which} has that source")
        if count not in (None, len(ids)):
            raise ProxyError(409, f"that now means {count_of(len(ids))}, not {count:,}, so nothing was done")
        return list(ids)


def _named(ids: Sequence[int]) -> str:
    if len(ids) == 1:
        return f"entry {ids[0]}"
    return count_of(len(ids))


def _loaded(loaded: Loaded, one: str, many: str) -> Done:
    message = f"Loaded {count_of(loaded.added, one, many)}"
    if loaded.known:
        message += f", and left out {loaded.known:,} already known"
    return Done(f"{message}.", added=loaded.added, known=loaded.known)

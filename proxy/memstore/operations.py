"""What the operator can do to the memory. The command, the chat and the page all come here, so each rule is one."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from memstore.backups import Restored, restore_backup
from memstore.entries import DEFAULT_IMPORTANCE, TOP_IMPORTANCE, Draft, Entry, Kind, checked_changes, today
from memstore.errors import BadInput, NoSuchEntry
from memstore.store import Decision, Filter, Store

if TYPE_CHECKING:
    from memstore.copies import Copies

MOST_REPEATING = 10

Outcome = Literal["added", "changed", "known"]


class Added(NamedTuple):
    entry: Entry
    outcome: Outcome  # "changed" and "known" both mean that the text was live already
    replaced: list[Entry]


class Operations:
    """This is cheap to make, and any thread may call. A refusal raises BadInput and changes nothing."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def copies(self) -> "Copies":
        from memstore.copies import Copies  # most commands forget nothing, and start sooner without it

        return Copies(self.store)

    def add(
        self,
        text: str,
        *,
        kind: Kind | None = None,
        importance: int | None = None,
        expires_on: str | None = None,
        replacing: Sequence[int] = (),
        quote: str = "",
        source_id: str = "",
    ) -> Added:
        """Store what the operator states today. None means "not given", and an empty `expires_on` means "never".

        A text that is live already takes whatever was given, and today's date.
        """
        given = checked_changes(_given(kind=kind, importance=importance, expires_on=expires_on))
        draft = Draft(text, quote=quote, source_id=source_id, **given)
        stored, is_new = self.store.add(draft, replacing=replacing)
        replaced = self.store.get_many(replacing)
        if is_new:
            return Added(stored, "added", replaced)

        is_changed = stored._replace(**given) != stored
        if given or stored.said_on != today():
            (stored,) = self.store.update([stored.id], said_on=today(), **given)
        return Added(stored, "changed" if is_changed else "known", replaced)

    def approve(self, ids: Sequence[int], *, replacing: Sequence[int] = (), **changes: Any) -> Decision:
        """Approve the entries, with any changes that `edit` takes, and reject those that they replace."""
        return self.store.decide("approved", ids, replacing=replacing, **_given(**changes))

    def reject(self, ids: Sequence[int]) -> Decision:
        return self.store.decide("rejected", ids)

    def replace(self, old_ids: Sequence[int], *, by: int) -> Decision:
        """Reject the old entries in favour of a stored one, which inherits their importance."""
        return self.approve([by], replacing=old_ids)

    def undo(self, decision: Decision) -> list[int]:
        """Put back status and importance, and return the ids of the entries that this concerned. An edit stays."""
        return self.store.undo(decision)

    def edit(self, ids: Sequence[int], **changes: Any) -> list[Entry]:
        """Set any of text, kind, importance, expires_on and said_on. None leaves a field, and "" clears a date."""
        given = _given(**changes)
        if not given:
            raise BadInput("give at least one of text, kind, importance, expires_on, said_on")
        return self.store.update(ids, **given)

    def pin(self, ids: Sequence[int]) -> list[Entry]:
        """Have the entries stand in every chat."""
        return self.edit(ids, importance=TOP_IMPORTANCE)

    def unpin(self, ids: Sequence[int]) -> list[Entry]:
        """Leave it to the default rules again whether pinned entries stand. Others are not touched."""
        pinned = self.store.ids(Filter(importance=TOP_IMPORTANCE, ids=ids))
        self.store.update(pinned, importance=DEFAULT_IMPORTANCE, importance_set=False)
        return self.store.get_many(ids)

    def forget(self, ids: Sequence[int]) -> list[Entry]:
        """Erase the entries and every copy of their text. ForgetUnfinished says that a copy could not be cleaned."""
        entries = self.store.forget(ids)
        self.copies.finish()
        return entries

    def forget_source(self, source_id: str) -> list[Entry]:
        ids = self.store.ids(Filter(source_id=source_id))
        if not ids:
            raise NoSuchEntry(f"no entry has the source {source_id!r}")
        return self.forget(ids)

    def ids_repeating(self, forgotten: Sequence[Entry]) -> list[int]:
        """List the first few remaining entries that say much the same. Only the operator can have those forgotten."""
        from memstore.copies import Forgotten

        # Sparing every single word leaves only the entries that share most of one.
        texts = [entry.text for entry in forgotten]
        matcher = Forgotten([], texts, kept_texts=texts)
        outlines = chain.from_iterable(self.store.outline(Filter()))
        repeating = (entry_id for entry_id, text in outlines if matcher.is_repeated_in(text))
        return list(islice(repeating, MOST_REPEATING))

    def restore(self, backup: bytes, name: str, *, force: bool = False) -> Restored:
        """Make the store equal to the backup. Whatever `force` gives up is forgotten."""
        restored = restore_backup(self.store.database, backup, name, force=force)
        self.copies.finish()
        return restored


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}

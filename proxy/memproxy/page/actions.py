"""Everything that the page's forms and the API can change. An action's parameters are its fields."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request

from memproxy.http.errors import ProxyError
from memproxy.memory.view import Memory
from memproxy.page.fields import UPLOAD_LIMITS, Upload, bound, upload_of
from memproxy.page.history import History
from memstore.entries import DEFAULT_IMPORTANCE, Draft, Kind, Status, is_invisible, spelled_out
from memstore.errors import BadInput, NoSuchEntry, StoreUnavailable
from memstore.exchange import read_import, read_proposals
from memstore.inbox import Inbox
from memstore.recall.safety import concerns_safety
from memstore.store import Filter, Loaded
from memstore.wording import count_of

# Recall indexes the store in memory, so uploads must not add up to more than the proxy's container holds.
FULL_AT_ENTRIES = 120_000
FULL_AT_BYTES = 100 * 2**20


class Done(NamedTuple):
    message: str  # it names entries by id only, so that it may outlive them
    ids: Sequence[int] = ()
    added: int | None = None
    known: int | None = None
    decision: int | None = None


ReadFields = Callable[[Request], Awaitable[dict[str, Any]]]
Action = Callable[[Request, ReadFields], Awaitable[Done]]


class Actions:
    def __init__(self, memory: Memory, inbox: Inbox) -> None:
        self._memory = memory
        self._store = memory.store
        self._inbox = inbox
        self._one_file_at_a_time = asyncio.Lock()  # reading one takes several times its size
        self.history = History(self._store)

    def by_path(self) -> dict[str, Action]:
        """Forms post to these paths under /memory, and scripts under /memory/api."""
        return {
            "/add": partial(self._run, self.add),
            "/edit": partial(self._run, self.edit),
            "/approve": partial(self._run, self.approve),
            "/reject": partial(self._run, self.reject),
            "/undo": partial(self._run, self.undo),
            "/forget": partial(self._run, self.forget),
            "/load": self._run_load,
            "/propose": partial(self._run_upload, self.propose),
            "/import": partial(self._run_upload, self.import_entries),
        }

    async def _run(self, action: Callable[..., Done], request: Request, read: ReadFields) -> Done:
        done = await asyncio.to_thread(bound(action, await read(request)))
        await self._notify_proxy()
        return done

    async def _run_load(self, request: Request, read: ReadFields) -> Done:
        async with self._one_file_at_a_time:
            await asyncio.to_thread(self._check_room)
            return await self._run(self.load, request, read)

    async def _run_upload(self, action: Callable[[Upload], Done], request: Request, _: ReadFields) -> Done:
        # A body is read only in its turn, so uploads that wait take no memory.
        async with self._one_file_at_a_time:
            await asyncio.to_thread(self._check_room)
            done = await asyncio.to_thread(action, await upload_of(request))
        await self._notify_proxy()
        return done

    async def _notify_proxy(self) -> None:
        """The proxy drops its own copies of forgotten text now. If it cannot look, the action is still done."""
        with suppress(StoreUnavailable):
            await self._memory.current()

    def add(self, text: str, kind: Kind = "fact", importance: int = DEFAULT_IMPORTANCE, expires_on: str = "") -> Done:
        entry, is_new = self._store.add(Draft(text, kind, importance=importance, expires_on=expires_on))
        message = f"Added entry {entry.id}." if is_new else f"Entry {entry.id} has that text already, and is unchanged."
        if entry.importance < 3 and concerns_safety(entry.text):
            message += " It looks like health or safety: importance 3 would put it in every chat."
        return Done(message, [entry.id], added=int(is_new), known=int(not is_new))

    def edit(
        self,
        id: int,
        text: str | None = None,
        kind: Kind | None = None,
        importance: int | None = None,
        expires_on: str | None = None,
    ) -> Done:
        if not (changes := self._changes(id, text, kind=kind, importance=importance, expires_on=expires_on)):
            raise BadInput("give at least one of text, kind, importance, expires_on")
        self._store.update([id], **changes)
        return Done(f"Saved entry {id}.", [id])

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
    ) -> Done:
        chosen = self._chosen(ids, source, count, "pending")
        changes = self._changes(chosen[0], text, kind=kind, importance=importance, expires_on=expires_on)
        decision = self._store.decide("approved", chosen, replacing=replace, **changes)
        in_place_of = f" in place of {_named(decision.replaced)}, now rejected" if replace else ""
        return Done(f"Approved {_named(decision.ids)}{in_place_of}.", decision.ids, decision=self.history.add(decision))

    def reject(self, ids: Sequence[int] = (), source: str | None = None, count: int | None = None) -> Done:
        decision = self._store.decide("rejected", self._chosen(ids, source, count, "pending"))
        return Done(f"Rejected {_named(decision.ids)}.", decision.ids, decision=self.history.add(decision))

    def undo(self, decision: int | None = None) -> Done:
        if ids := self.history.undo(decision):
            return Done(f"Undid the decision on {_named(ids)}.", ids)
        return Done("Nothing was undone: that decision's entries have since been changed, forgotten or restored.")

    def forget(self, ids: Sequence[int] = (), source: str | None = None, count: int | None = None) -> Done:
        gone = [entry.id for entry in self._store.forget(self._chosen(ids, source, count, None))]
        return Done(f"Forgot {_named(gone)}.", gone)

    def load(self, name: str) -> Done:
        return _loaded(self._inbox.load(name, self._store), "proposal", "proposals")

    def propose(self, file: Upload) -> Done:
        return _loaded(
            self._store.propose(read_proposals(file.data, file.name, UPLOAD_LIMITS)), "proposal", "proposals"
        )

    def import_entries(self, file: Upload) -> Done:
        drafts = read_import(file.data, file.name, UPLOAD_LIMITS)
        done = _loaded(self._store.load(drafts), "entry", "entries")
        if pending := sum(draft.status == "pending" for draft in drafts):
            unapproved = f"Not approved: the file has {count_of(pending, 'proposal', 'proposals')}."
            return done._replace(message=f"{done.message} {unapproved}")
        return done

    def _check_room(self) -> None:
        if self._store.count() >= FULL_AT_ENTRIES or self._store.database.path.stat().st_size >= FULL_AT_BYTES:
            raise ProxyError(
                413,
                f"the page loads no file into a store of {FULL_AT_ENTRIES:,} entries or {FULL_AT_BYTES >> 20} MB: "
                "allow the proxy more memory (MEMPROXY_MEMORY), then use `memstore import` or `memstore propose`",
            )

    def _changes(self, entry_id: int, text: str | None, **fields: Any) -> dict[str, Any]:
        if text is not None:
            fields["text"] = _unspelled(text, self._store.get(entry_id).text)
        return {field: value for field, value in fields.items() if value is not None}

    def _chosen(self, ids: Sequence[int], source: str | None, count: int | None, status: Status | None) -> list[int]:
        """`count` is how many the operator was shown, so that entries which arrived since are not swept along."""
        if bool(ids) == (source is not None):
            raise BadInput("give either ids or source")
        if source is not None:
            ids = self._store.ids(Filter(status, source_id=source))
            if not ids:
                raise NoSuchEntry(f"no {'pending ' if status else ''}entry has that source")
        if count not in (None, len(ids)):
            raise ProxyError(409, f"that now means {count_of(len(ids))}, not {count:,}, so nothing was done")
        return list(ids)


def _unspelled(edited: str, stored: str) -> str:
    """The edit box spells invisible characters out. Those left in it are kept, since some scripts need them."""
    for char in filter(is_invisible, set(stored)):
        edited = edited.replace(spelled_out(char), char)
    return edited


def _named(ids: Sequence[int]) -> str:
    return f"entry {ids[0]}" if len(ids) == 1 else count_of(len(ids))


def _loaded(loaded: Loaded, one: str, many: str) -> Done:
    known = f", and left out {loaded.known:,} already known" if loaded.known else ""
    return Done(f"Loaded {count_of(loaded.added, one, many)}{known}.", added=loaded.added, known=loaded.known)

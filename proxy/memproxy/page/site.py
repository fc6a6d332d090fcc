"""The pages for a browser, and the forms that they post. All work without the script, which only makes them smooth."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from memproxy.memory.view import Memory
from memproxy.page.actions import Action, Actions, Done
from memproxy.page.fields import bound, of_form, of_query
from memproxy.page.markup import ROOT, link, render
from memproxy.page.model import Model
from memproxy.page.queries import PAGE, Queries
from memproxy.page.reports import Reports
from memstore.errors import NoSuchEntry
from memstore.store import Filter

PATIENCE_SECONDS = 0.025  # for llama-server. A view that lacks its answer asks again by itself.
MAX_NOTICES = 20
MAX_PREVIEW = 200
UP_NEXT = 8

_TABS = ("", "/entries", "/sources", "/chats", "/status")

Context = dict[str, Any]


class Place(NamedTuple):
    """One of the tabs, as it is filtered and scrolled: where a form returns to."""

    path: str
    fields: dict[str, Any]

    @classmethod
    def at(cls, address: str) -> "Place":
        """Any address but one of our tabs gives the first, so that no form can send the operator elsewhere."""
        path, _, query = address.partition("?")
        tab = next((tab for tab in _TABS if path == ROOT + tab), None)
        return cls("", {}) if tab is None else cls(tab, of_query(query.encode(errors="surrogateescape")))

    def but(self, /, **changes: Any) -> str:
        return link(self.path, **self.fields | changes)


class Site:
    def __init__(self, memory: Memory, actions: Actions, queries: Queries, reports: Reports, model: Model) -> None:
        self._memory = memory
        self._reports = reports
        self._store = memory.store
        self._actions = actions
        self._queries = queries
        self._model = model
        self._notices: dict[str, Done] = {}  # by token: a message in the address would be anyone's to write

    def routes(self) -> list[Route]:
        views: dict[str, tuple[str, Callable[[Request, Context], Awaitable[Context]]]] = {
            "": ("review", _in_thread(self._review)),
            "/entries": ("entries", self._entries),
            "/entry": ("entry", _in_thread(self._entry)),
            "/confirm": ("confirm", _in_thread(self._confirm)),
            "/sources": ("sources", _in_thread(self._sources)),
            "/chats": ("chats", self._chats),
            "/status": ("status", self._status),
        }
        return [
            *(Route(ROOT + path, partial(self._show, path, *view)) for path, view in views.items()),
            *(
                Route(ROOT + path, partial(self._post, path, action), methods=["POST"])
                for path, action in self._actions.by_path().items()
            ),
        ]

    async def _show(
        self, path: str, template: str, view: Callable[[Request, Context], Awaitable[Context]], request: Request
    ) -> Response:
        fields = of_query(request.scope["query_string"])
        notice, back = self._notices.get(fields.pop("notice", "")), fields.pop("back", "")
        place = Place(path, fields) if path in _TABS else Place.at(back)
        context = await view(request, fields)

        def page() -> str:
            pending, files = self._store.count(Filter("pending")), self._queries.files()
            return render(template, place=place, notice=notice, pending=pending, files=files, **context)

        return HTMLResponse(await asyncio.to_thread(page))

    async def _post(self, path: str, action: Action, request: Request) -> Response:
        """What a form acts on is in its address, where a name keeps every character. What is typed is in its body."""
        fields = of_query(request.scope["query_string"])
        place = Place.at(fields.pop("back", ""))

        async def read(request: Request) -> dict[str, Any]:
            return fields | await of_form(request)

        done = await action(request, read)
        if path == "/undo" and done.ids and place.path == "":
            place = await asyncio.to_thread(self._showing, done.ids[0], place)
        token = secrets.token_urlsafe(6)
        self._notices = dict([*self._notices.items(), (token, done)][-MAX_NOTICES:])
        return RedirectResponse(place.but(notice=token), 303)

    def _showing(self, entry_id: int, review: Place) -> Place:
        source = review.fields.get("source")
        is_within = any(entry.source_id == source for entry in self._store.get_many([entry_id]))
        return Place("", {"source": source if is_within else None, "at": entry_id})

    def _review(self, source: str | None = None, at: int = 0) -> Context:
        queue = self._store.queue(Filter("pending", source_id=source), at, UP_NEXT)
        number, decision = self._actions.history.latest or (None, None)
        return {
            "source": source,
            "queue": queue,
            "similar": self._queries.similar(queue.current) if queue else [],
            "sources": self._store.sources("pending"),
            "decision": decision,
            "decision_number": number,
            "decided": self._store.get_many(decision.ids[:1]) if decision else [],
        }

    async def _entries(self, request: Request, fields: Context) -> Context:
        snapshot = await self._memory.current()
        listing, cost = await asyncio.gather(
            asyncio.to_thread(bound(self._queries.entries, fields)),
            self._model.cost(request, snapshot, PATIENCE_SECONDS),
        )
        return {
            "listing": listing,
            "page_size": PAGE,
            "approved": snapshot.approved,
            "standing": {entry.id for entry in snapshot.standing},
            "can_recall": self._reports.recall_is_on,
            "cost": cost,
            "speed": self._model.speed(),
        }

    def _entry(self, id: int | None = None) -> Context:
        return {"entry": None if id is None else self._store.get(id)}

    def _confirm(self, action: str, ids: Sequence[int] = (), source: str | None = None) -> Context:
        if source is None:
            entries, corrections = self._store.get_many(ids), 0
            count = len(entries)
        else:
            where = Filter(None if action == "forget" else "pending", source_id=source)
            count, entries = self._store.count(where), self._store.find(where, limit=MAX_PREVIEW)
            corrections = self._store.count(where._replace(kind="correction"))
        if not entries:
            raise NoSuchEntry(f"there is nothing left to {action} there")
        return {"action": action, "source": source, "entries": entries, "count": count, "corrections": corrections}

    def _sources(self, offset: int = 0) -> Context:
        sources = self._queries.sources()
        more = len(sources) > offset + PAGE
        return {"sources": sources[offset : offset + PAGE], "offset": offset, "more": more, "page_size": PAGE}

    async def _chats(self, request: Request, fields: Context) -> Context:
        return {"chats": await self._reports.recent_chats()}

    async def _status(self, request: Request, fields: Context) -> Context:
        health = await self._model.health(request, PATIENCE_SECONDS)
        return await self._reports.status(health, self._model.speed())


def _in_thread(view: Callable[..., Context]) -> Callable[[Request, Context], Awaitable[Context]]:
    return lambda _, fields: asyncio.to_thread(bound(view, fields))


def problem_page(status: int, message: str) -> Response:
    """It reads nothing from the store, which may be the problem."""
    sentence = message.rstrip(".") + "."
    return HTMLResponse(render("problem", message=sentence, place=None, notice=None, pending=0, files=[]), status)

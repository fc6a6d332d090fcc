"""These are the routes for a browser. Views and forms work without the script, which only makes them smooth."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from memproxy.page.actions import Done
from memproxy.page.fields import Fields, bound, of_form, of_query
from memproxy.page.markup import ROOT, render
from memproxy.page.place import PLACES, REVIEW, Place
from memproxy.page.posts import Post, Posts
from memproxy.page.views import Context, Views
from memstore.store import Store

MAX_NOTICES = 20

View = Callable[[Request, Fields], Awaitable[Context]]


class Site:
    def __init__(self, store: Store, views: Views, panel: View, posts: Posts) -> None:
        self._store = store
        self._views = views
        self._panel = panel
        self._posts = posts
        self._notices: dict[str, Done] = {}  # by token, since a message in the address would be anyone's to write

    def routes(self) -> list[Route]:
        views = self._views
        pages = [
            self._page(REVIEW, "review", _in_thread(views.review)),
            self._page("/entries", "entries", views.entries),
            self._page("/entry", "entry", _in_thread(views.entry)),
            self._page("/confirm", "confirm", _in_thread(views.confirm)),
            self._page("/tidy", "tidy", _in_thread(views.tidy)),
            self._page("/sources", "sources", _in_thread(views.sources)),
            self._page("/chats", "chats", views.chats),
            self._page("/status", "status", views.status),
            self._page("/panel", "panel", self._panel),
        ]
        forms = [
            Route(ROOT + path, partial(self._submit, path, post), methods=["POST"])
            for path, post in self._posts.by_path().items()
        ]
        return pages + forms

    def _page(self, path: str, template: str, view: View) -> Route:
        return Route(ROOT + path, partial(self._show, path, template, view))

    async def _show(self, path: str, template: str, view: View, request: Request) -> Response:
        fields = of_query(request.scope["query_string"])
        notice = self._notices.get(fields.pop("notice", ""))
        place = Place.at(fields.pop("back", ""))
        if path in PLACES:
            place = Place(path, fields)
        context = await view(request, fields)

        def page() -> str:
            return render(template, place=place, notice=notice, **self._views.waiting(), **context)

        return HTMLResponse(await asyncio.to_thread(page))

    async def _submit(self, path: str, post: Post, request: Request) -> Response:
        """What a form acts on is in its address, where a name keeps every character. What is typed is in its body."""
        fields = of_query(request.scope["query_string"])
        place = Place.at(fields.pop("back", ""))

        async def read(request: Request) -> Fields:
            nonlocal place
            form = await of_form(request)
            if "back" in form:  # A form that may also be sent by GET cannot keep it in its address.
                place = Place.at(form.pop("back"))
            return fields | form

        done = await post(request, read)
        if path == "/undo" and done.ids and place.path == REVIEW:
            place = await asyncio.to_thread(self._card_of, done.ids[0], place)
        return RedirectResponse(place.but(notice=self._keep_notice(done)), 303)

    def _keep_notice(self, done: Done) -> str:
        token = secrets.token_urlsafe(6)
        self._notices[token] = done
        if len(self._notices) > MAX_NOTICES:
            del self._notices[next(iter(self._notices))]
        return token

    def _card_of(self, entry_id: int, review: Place) -> Place:
        """The review keeps its filter by source only if the entry passes it."""
        source = review.fields.get("source")
        if not any(entry.source_id == source for entry in self._store.get_many([entry_id])):
            source = None
        return Place(REVIEW, {"source": source, "at": entry_id})


def _in_thread(view: Callable[..., Context]) -> View:
    return lambda _, fields: asyncio.to_thread(bound(view, fields))


def problem_page(status: int, message: str) -> Response:
    """This page reads nothing from the store, which may be the problem."""
    sentence = message.rstrip(".") + "."
    page = render("problem", message=sentence, place=None, notice=None, pending=0, files=[])
    return HTMLResponse(page, status)

"""This module serves /memory/chat: the page with the frame, its drafts and offers, and what its panel shows."""

import asyncio
from collections import defaultdict
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from memcommon.commands import parse_command
from memproxy.memory.recent import IN_PROGRESS, ChatRecord, chat_key
from memproxy.memory.view import Memory
from memproxy.page.activity import describe
from memproxy.page.fields import Fields, of_json
from memproxy.page.markup import ROOT, render
from memproxy.page.model import Model
from memproxy.page.offers import Offers
from memproxy.page.views import PATIENCE_SECONDS, Context
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.history import is_private
from memproxy.prompt.messages import Message, is_message, typed_text
from memproxy.slot.drafts import Drafts
from memproxy.slot.slot import Slot
from memstore.entries import Entry
from memstore.errors import BadInput

CHAT = f"{ROOT}/chat"
OFFERED_MESSAGES = 3  # Offers come from this many of the operator's latest messages.


class Panel:
    def __init__(self, memory: Memory, drafts: Drafts, slot: Slot, model: Model) -> None:
        self._memory = memory
        self._drafts = drafts
        self._slot = slot
        self._model = model
        self._offers = Offers(memory.store, memory.recaller)

    def routes(self) -> list[Route]:
        return [
            Route(CHAT, self._page),
            Route(f"{CHAT}/draft", self._draft, methods=["POST"]),
            Route(f"{CHAT}/offers", self._offer, methods=["POST"]),
        ]

    async def view(self, request: Request, fields: Fields) -> Context:
        key = fields.get("chat", "")
        record = self._latest(key, Kind.QUESTION)
        health = await self._model.health(request, PATIENCE_SECONDS)
        return {
            "activity": describe(self._slot.status(), health, is_asked=self._is_under_way(key)),
            "has_question": bool(key),
            "record": record,
            "sent": await asyncio.to_thread(self._entries_by_reason, record),
        }

    def _page(self, request: Request) -> Response:
        return HTMLResponse(render("chat"))

    async def _draft(self, request: Request) -> Response:
        """Take the open chat and its text box. With `read` false, the browser only wants to know about the chat."""
        body = await of_json(request)
        messages = _messages_in(body)
        draft = {"role": "user", "content": body.get("content", "")}
        if not is_message(draft):
            raise BadInput("content must be a text or a list of parts")
        fields = body.get("fields")  # the rest of the request that will be sent, if the client knows it
        if not isinstance(fields, dict | None):
            raise BadInput("fields must be an object")
        key = chat_key(_without_last_commands(messages))
        # While a reply is being written, the history that the draft will follow is not yet known.
        if body.get("read", True) and not self._is_under_way(key):
            self._drafts.typed(messages, draft["content"], settled=bool(body.get("settled")), fields=fields)
        return JSONResponse({"key": key, "private": _is_private([*messages, draft])})

    async def _offer(self, request: Request) -> Response:
        messages = _messages_in(await of_json(request))
        return JSONResponse({"offers": await asyncio.to_thread(self._offers_in, messages)})

    def _offers_in(self, messages: list[Message]) -> list[dict[str, Any]]:
        self._offers.screen()  # It then loads while the first message is typed.
        if _is_private(messages):
            return []
        offers = []
        for at in reversed(_questions_at(messages)[-OFFERED_MESSAGES:]):
            offers += self._offers.in_message(at, typed_text(messages[at]))
        return [offer._asdict() for offer in offers]

    def _latest(self, key: str, *kinds: Kind) -> ChatRecord | None:
        records = self._memory.recent.records
        return next((record for record in records if record.key == key and record.kind in kinds), None)

    def _is_under_way(self, key: str) -> bool:
        record = self._latest(key, Kind.QUESTION, Kind.FOLLOW_UP)
        return record is not None and record.outcome == IN_PROGRESS

    def _entries_by_reason(self, record: ChatRecord | None) -> dict[str, list[Entry | None]]:
        """None stands for an entry that may no longer reach a model."""
        reasons = record.entries if record else {}
        live = {entry.id: entry for entry in self._memory.store.get_many(reasons) if entry.live}
        sent: dict[str, list[Entry | None]] = defaultdict(list)
        for entry_id, reason in reasons.items():
            sent[reason].append(live.get(entry_id))
        return sent


def _messages_in(body: Fields) -> list[Message]:
    messages = body.get("messages")
    if not isinstance(messages, list) or not all(map(is_message, messages)):
        raise BadInput("messages must be a list of messages, each with a role and a content")
    return messages


def _questions_at(messages: list[Message]) -> list[int]:
    return Chat({"messages": messages}).questions_at


def _is_private(messages: list[Message]) -> bool:
    return any(is_private(typed_text(messages[at])) for at in _questions_at(messages)[:1])


def _without_last_commands(messages: list[Message]) -> list[Message]:
    """The panel is about the model's latest answer, and a command's receipt is not one."""
    for at in reversed(_questions_at(messages)):
        if not parse_command(typed_text(messages[at])):
            return messages[: at + 1]
    return []

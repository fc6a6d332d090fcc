"""A chat request as the pipeline passes it on, and the ways to answer its client."""

import json
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import httpx
from starlette.responses import Response

from memcommon.client import BACKGROUND_HEADER
from memproxy.dialects.dialect import Dialect
from memproxy.dialects.routes import encode_chat, parse_chat
from memproxy.http.bodies import off_loop_if_large
from memproxy.http.errors import ProxyError
from memproxy.http.relay import EVENT_STREAM, JSON, Exchange
from memproxy.prompt.background import Errand, errand_of
from memproxy.prompt.chat import Chat
from memproxy.prompt.history import for_the_model

MEMORY_HEADER = "x-memproxy-memory"
RECORD_HEADER = "x-memproxy-record"
CONVERSATION_HEADER = "x-conversation-id"  # with it, newer servers let a client resume a stream by byte offset


@dataclass(frozen=True)
class Request:
    exchange: Exchange
    dialect: Dialect
    received: Chat
    chat: Chat  # without what was said to the proxy
    errand: Errand | None  # None for a chat of the operator's
    wants_memory: bool

    @property
    def is_streamed(self) -> bool:
        return bool(self.chat.body.get("stream"))

    @property
    def stream_id(self) -> str:
        return self.exchange.headers.get(CONVERSATION_HEADER, "")

    @property
    def may_be_recorded(self) -> bool:
        return not _says_no(self.exchange, RECORD_HEADER)

    def kept_alive(self) -> AbstractContextManager[None]:
        """Filler would shift the offsets of a stream that can be resumed."""
        # llama-server's page, which asks for progress, is patient, and shows an error only if it has its own status.
        if self.is_streamed and not self.stream_id and not self.chat.body.get("return_progress"):
            return self.exchange.kept_alive(EVENT_STREAM)
        return nullcontext()

    async def send(self, chat: Chat, *, slot: int | None = None) -> httpx.Response:
        """Send the chat to the model in the client's dialect, and with the client's own bytes if it is unchanged."""
        if slot is not None:
            chat = replace(chat, body=chat.body | {"id_slot": slot})
        body = self.exchange.body
        if chat.body is not self.received.body or self.dialect.is_always_rewritten:
            body = await off_loop_if_large(len(body), lambda: encode_chat(chat, self.dialect))
        return await self.exchange.forward(body)

    async def answer(self, text: str) -> None:
        if self.is_streamed:
            response = Response(self.dialect.answer_stream(self.chat, text), media_type=EVENT_STREAM)
        else:
            response = Response(json.dumps(self.dialect.answer(self.chat, text)), media_type=JSON)
        await self.exchange.answer(response)

    async def fail_late(self, error: ProxyError) -> None:
        """Report an error to a client that has already been sent status 200 to keep it waiting."""
        if self.is_streamed:
            await self.exchange.break_off(self.dialect.error_event(error.details).encode())
        else:
            await self.exchange.answer(Response(json.dumps({"error": error.details})))


async def read_request(exchange: Exchange, dialect: Dialect) -> Request | None:
    """Return None for a body that is not a normal chat."""
    return await off_loop_if_large(len(exchange.body), lambda: _parse(exchange, dialect))


def _parse(exchange: Exchange, dialect: Dialect) -> Request | None:
    received = parse_chat(exchange.body, dialect)
    if received is None:
        return None
    chat = for_the_model(received)
    wants_memory = not _says_no(exchange, MEMORY_HEADER)
    if not wants_memory:
        chat = replace(chat, is_private=True)
    errand = errand_of(chat, declared_errand(exchange))
    _ = chat.keys, chat.question  # worked out here, where a large chat is off the event loop
    return Request(exchange, dialect, received, chat, errand, wants_memory)


def declared_errand(exchange: Exchange) -> str:
    """Return "" unless the client says that this is a background request."""
    if _says_no(exchange, BACKGROUND_HEADER):
        return ""
    return exchange.headers.get(BACKGROUND_HEADER, "").strip()


def _says_no(exchange: Exchange, header: str) -> bool:
    return exchange.headers.get(header, "").strip().lower() in ("no", "false", "off", "0")

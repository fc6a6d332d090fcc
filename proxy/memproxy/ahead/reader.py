"""Decides what to read ahead and when, and gives way to every real request."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from memproxy.ahead.cache import PromptCache, Tokens, shared_length
from memproxy.chat.plan import Findings, plans_by_size
from memproxy.chat.request import Chat, is_system
from memproxy.chat.room import first_that_fits
from memproxy.memory import Memory, Snapshot
from memproxy.options import Settings
from memproxy.refusal import Refusal
from memproxy.upstream import RawHeaders, Upstream
from memstore.errors import StoreUnavailable

log = logging.getLogger(__name__)

_NOT_FOR_A_QUESTION = ("continue_final_message", "add_generation_prompt")


class LastRead(NamedTuple):
    """What a chat has left in the server's slot."""

    sent: Chat
    reply: str
    made_from: Snapshot


class _Outdated(Exception):
    """The memory has changed since this round began."""


class ReadAhead:
    def __init__(self, settings: Settings, upstream: Upstream, memory: Memory) -> None:
        self.enabled = settings.read_ahead
        self._place = settings.place
        self._upstream = upstream
        self._memory = memory
        self._cache = PromptCache(upstream, self._check_memory)
        self._marker = secrets.token_hex(8)
        self._opening = Chat({"messages": []})  # a new chat, with the tools and system message last seen
        self._chat: Chat | None = None  # the chat in progress, with its latest reply
        self._last_read: LastRead | None = None
        self._set_aside: Tokens | None = None  # the opening that waits in the server's RAM
        self._keeps_two: bool | None = None
        self._made_from: Snapshot | None = None
        self._is_due = True
        self._is_held = False
        self._visitors = 0
        self._task: asyncio.Task[None] | None = None

    def follow(self, chat: Chat, credentials: RawHeaders, last_read: LastRead) -> None:
        """The model has replied, and `chat` ends with that reply."""
        if not self._continues(chat):
            self._set_aside = None  # the server gave it to this chat
        self._chat, self._last_read, self._is_held = chat, last_read, not chat.is_all_text
        self._take_opening(chat, credentials)

    def follow_own_answer(self, chat: Chat, credentials: RawHeaders) -> None:
        """The proxy has answered. Another chat that is in progress keeps the slot."""
        if chat.is_all_text and (self._chat is None or self._continues(chat)):
            self._chat, self._is_held = chat, False
        self._take_opening(chat, credentials)

    def hold(self) -> None:
        """A turn is unfinished: leave the slot as it is until the next reply."""
        self._is_held = True

    def wake(self) -> None:
        """Another prompt has been through the slot."""
        self._is_due = True

    def tick(self, snapshot: Snapshot) -> None:
        self._is_due |= snapshot is not self._made_from
        self._start()

    @asynccontextmanager
    async def giving_way(self) -> AsyncIterator[None]:
        self._visitors += 1
        try:
            await self._stop()
            yield
        finally:
            self._visitors -= 1
            self._start()

    async def close(self) -> None:
        self.enabled = False
        await self._stop()

    def _continues(self, chat: Chat) -> bool:
        return self._chat is not None and self._chat.prefixes[-1] in chat.prefixes

    def _take_opening(self, chat: Chat, credentials: RawHeaders) -> None:
        self._opening = chat.with_messages([message for message in chat.messages[:1] if is_system(message)])
        self._cache.credentials = credentials
        self._is_due = True
        self._start()

    def _start(self) -> None:
        is_idle = not self._visitors and (self._task is None or self._task.done())
        if self.enabled and self._is_due and is_idle and not self._is_held:
            self._task = asyncio.create_task(self._work())

    async def _stop(self) -> None:
        if self._task and not self._task.done():
            self._is_due = True
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])

    async def _work(self) -> None:
        while self._is_due and not self._visitors and not self._is_held:
            self._is_due = False
            try:
                await self._read_all()
            except _Outdated:
                self._is_due = True
            except StoreUnavailable:
                self._is_due = True  # the proxy's own look at the store logs this
                return
            except Refusal as refusal:
                self._note(refusal)
                return

    def _note(self, refusal: Refusal) -> None:
        if refusal.status in (404, 405, 501):
            self.enabled = False
            log.info("read-ahead is off: %s", refusal)
        elif refusal.status in (502, 503):
            # The server may come back with an empty cache, or with other settings.
            self._cache.held, self._last_read, self._set_aside, self._keeps_two = [], None, None, None
            self._is_due = True
        else:
            log.debug("read-ahead skipped: %s", refusal)

    async def _read_all(self) -> None:
        self._made_from = snapshot = await self._memory.current()
        opening = await self._start_of_next_request(self._opening, snapshot)
        if self._keeps_two is None:
            self._keeps_two = await self._cache.can_keep_two()
        if last := self._last_read:
            self._cache.held = []
            if last.made_from.revision.epoch == snapshot.revision.epoch:
                self._cache.held = await self._tokens_of(await self._prompt_for(last.sent) + last.reply)
            self._last_read = None
        chat = await self._start_of_next_request(self._chat, snapshot) if self._chat else opening
        if not chat:
            return
        await self._cache.read(chat)
        if self._keeps_two and shared_length(opening, chat) < len(opening):
            if opening == self._set_aside:
                await self._cache.park()
            else:
                await self._cache.read_aside(opening)
                self._set_aside = opening
        log.debug("read ahead: %d tokens are ready", len(chat))

    async def _start_of_next_request(self, history: Chat, snapshot: Snapshot) -> Tokens:
        """The prompt that a next question would give, up to that question. Empty if it is past the context."""
        body = {key: value for key, value in history.body.items() if key not in _NOT_FOR_A_QUESTION}
        chat = Chat(body).with_messages([*history.messages, {"role": "user", "content": self._marker}])
        await self._check_memory()
        earlier, _ = self._memory.conversations.find(chat)
        plans = plans_by_size(self._place, earlier, chat.question_at, snapshot.standing, Findings())
        fitted = await first_that_fits(chat, plans, self._place, self._upstream, self._cache.credentials)
        assert fitted
        # A last space belongs to the token of the question's first word.
        tokens = await self._tokens_of((await self._prompt_for(fitted.chat)).rpartition(self._marker)[0].rstrip(" "))
        context = (await self._upstream.capacity(self._cache.credentials)).context
        return [] if context and len(tokens) >= context else tokens

    async def _prompt_for(self, chat: Chat) -> str:
        await self._check_memory()
        return await self._upstream.prompt_for(chat.body, self._cache.credentials)

    async def _tokens_of(self, prompt: str) -> Tokens:
        await self._check_memory()
        return await self._upstream.tokens_of(prompt, self._cache.credentials)

    async def _check_memory(self) -> None:
        if await self._memory.current() is not self._made_from:
            raise _Outdated

"""The requests that may come next, and how each will begin: the chat in progress, and a new one."""

import logging
import secrets
from typing import NamedTuple

from memcommon.profiles import Place
from memproxy.http.upstream import RawHeaders, Upstream
from memproxy.memory.view import Memory, MemoryState
from memproxy.prompt.chat import Chat, Kind, is_system
from memproxy.prompt.context_limit import first_that_fits
from memproxy.prompt.plan import Findings, plans_by_size
from memproxy.slot.cache import PromptCache, Tokens

log = logging.getLogger(__name__)

_NOT_FOR_A_QUESTION = ("continue_final_message", "add_generation_prompt")


class Answered(NamedTuple):
    history: Chat  # ends with the answer
    made_from: MemoryState
    credentials: RawHeaders


class Outdated(Exception):
    """The memory has changed since this round of reading began."""


class Expected:
    def __init__(self, place: Place, upstream: Upstream, memory: Memory) -> None:
        self.is_due = True
        self._place = place
        self._upstream = upstream
        self._memory = memory
        self._cache = PromptCache(upstream, self._check_memory)
        self._marker = secrets.token_hex(8)
        self._made_from: MemoryState | None = None
        self._opening = Chat({"messages": []})  # a new chat, with the tools and system message last seen
        self._chat: Answered | None = None  # the chat in progress, if its next request can be foreseen
        self._guest: Answered | None = None  # another, in which only the proxy has answered
        self._owner: int | None = None  # the key of the conversation that has the server's slot
        self._unnoted: tuple[Chat, str] | None = None  # what that one was last sent, and its reply

    def before_model(self, chat: Chat) -> None:
        """Until it is answered, a chat owns the slot and nothing follows from it."""
        if chat.kind is Kind.QUESTION and self._owner not in chat.prefixes[:-1]:
            self._cache.set_aside.clear()  # the server gives it what fits best, which is then gone
        self._owner, self._cache.held = chat.prefixes[chat.question_at], []
        self._chat = self._guest = self._unnoted = None
        self.is_due = False

    def after_model(self, answered: Answered, sent: Chat, reply: str) -> None:
        if answered.history.is_all_text:
            self._chat, self._unnoted = answered, (sent, reply)
        self._take_opening(answered)

    def after_command(self, answered: Answered) -> None:
        history = answered.history
        if history.is_all_text and (self._owner is None or (self._chat and self._owner in history.prefixes)):
            self._chat = answered
        elif history.is_all_text:
            self._guest = answered
        self._take_opening(answered)

    def notice(self, snapshot: MemoryState) -> None:
        self.is_due |= snapshot is not self._made_from

    def cache_is_lost(self) -> None:
        """The server may come back empty, or with other settings."""
        self._cache.reset()
        self._unnoted, self.is_due = None, True
        if self._chat is None:
            self._owner = None

    async def read_all(self) -> None:
        self.is_due = False
        self._made_from = snapshot = await self._memory.current()
        self._drop_histories_from_before(snapshot)
        opening = await self._start_of_next_request(self._opening, snapshot)
        await self._cache.rehearse()
        if self._unnoted:
            sent, reply = self._unnoted
            self._cache.held, self._unnoted = await self._tokens_of(await self._prompt_for(sent) + reply), None
        chat, guest = [
            await self._start_of_next_request(answered.history, snapshot) if answered else []
            for answered in (self._chat, self._guest)
        ]
        await self._cache.have_ready(chat or (opening if self._owner is None else []), others=[guest, opening])
        if not self.is_due:
            log.debug("read ahead: %d tokens are ready", len(chat or opening))

    def _drop_histories_from_before(self, snapshot: MemoryState) -> None:
        """A history may repeat what has been forgotten, so from then on only its client may send it."""
        epoch = snapshot.revision.epoch
        if self._chat and self._chat.made_from.revision.epoch != epoch:
            self._chat = self._unnoted = None
            self._cache.held = []
        if self._guest and self._guest.made_from.revision.epoch != epoch:
            self._guest = None

    def _take_opening(self, answered: Answered) -> None:
        history = answered.history
        self._opening = history.with_messages([message for message in history.messages[:1] if is_system(message)])
        self._cache.credentials = answered.credentials
        self.is_due = True

    async def _start_of_next_request(self, history: Chat, snapshot: MemoryState) -> Tokens:
        """The prompt that a next question would give, up to that question. Empty if it is past the context."""
        body = {key: value for key, value in history.body.items() if key not in _NOT_FOR_A_QUESTION}
        chat = Chat(body).with_messages([*history.messages, {"role": "user", "content": self._marker}])
        await self._check_memory()
        earlier, _ = self._memory.conversations.find(chat)
        # A stage that replaced the memory last time will most likely do the same again.
        findings = Findings()
        if earlier and earlier.findings.memory is not None:
            findings = earlier.findings._replace(context="")
        plans = plans_by_size(self._place, earlier, chat.question_at, snapshot.standing, findings)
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
            raise Outdated

"""Serves background requests. They get no memory, leave no text, and give way to the operator."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import httpx

from memcommon.client import Timings
from memproxy.http.errors import ProxyError
from memproxy.http.relay import JSON, replayed
from memproxy.memory.conversation import contents_of
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import Memory
from memproxy.pipeline.request import Request
from memproxy.prompt.background import Errand
from memproxy.slot.cache import PromptCache
from memproxy.slot.prompt import Prompt
from memproxy.slot.scheduler import Interrupted, Priority
from memproxy.slot.server import Server
from memproxy.slot.slot import Slot
from memstore.errors import StoreUnavailable
from memstore.store import Revision

log = logging.getLogger(__name__)

HEAD_START_SECONDS = 0.1  # for the question that a front end sends just after asking for its title
# These begin each request with the same instructions. A front end's task may quote a private chat or an unsent draft.
_WORTH_A_SNAPSHOT = (Errand.STAGE, Errand.PROPOSER)


class Errands:
    def __init__(self, profile: str, *, slot: Slot, server: Server, memory: Memory) -> None:
        self._profile = profile
        self._slot = slot
        self._server = server
        self._memory = memory

    async def run(self, request: Request, errand: Errand) -> None:
        if errand is Errand.COMPACTION and request.chat.is_private and request.wants_memory:
            # The summary would take the place of the first message, and of the `private:` in it.
            raise ProxyError(400, "A private chat cannot be compacted and stay private. Start a new one.")
        log.info("chat request: no memory to add [background: %s]", errand)
        revision = None
        with suppress(StoreUnavailable):
            revision = (await self._memory.current()).revision
        if errand in (Errand.TASK, Errand.COMPACTION):
            self._memory.recent.add(ChatRecord("background", outcome=f"a front end's {errand}"))
        if errand.keeps_a_person_waiting:
            await self._run_at_once(request, errand, revision)
        else:
            await self._run_when_free(request, errand, revision)

    async def _run_at_once(self, request: Request, errand: Errand, revision: Revision | None) -> None:
        async with self._slot.hold(Priority.PERSON, request.exchange.credentials) as cache:
            if cache is None:
                await request.exchange.relay(await request.send(request.chat))
                return
            prompt = await self._prompt_of(request, errand, revision)
            await cache.switch_to(prompt)
            cache.note_request(prompt)
            response = await request.send(request.chat, slot=cache.slot_to_name)
            if response.is_success and not request.is_streamed:
                cache.note_reply()
            await request.exchange.relay(response)

    async def _run_when_free(self, request: Request, errand: Errand, revision: Revision | None) -> None:
        """The answer is held back until it is whole, because an interrupted one is begun again."""
        priority = Priority.PROPOSER if errand is Errand.PROPOSER else Priority.TASK
        if errand is Errand.TASK:
            await asyncio.sleep(HEAD_START_SECONDS)
        steps: list[Timings] = []
        is_held_up = True
        with _kept_alive(request, errand, lambda: is_held_up):
            while True:
                is_held_up = True
                with suppress(Interrupted):
                    async with self._slot.hold(priority, request.exchange.credentials) as cache:
                        assert cache
                        await self._read_prompt(cache, await self._prompt_of(request, errand, revision), steps)
                        is_held_up = False
                        response = await request.send(request.chat, slot=cache.slot_to_name)
                        body = await request.exchange.read(response)
                        break
        await self._answer(request, response, body, steps)

    async def _read_prompt(self, cache: PromptCache, prompt: Prompt, steps: list[Timings]) -> None:
        """Read in short steps, since the server gives way only between batches, which may take minutes."""
        if cache.can_read_ahead and 0 < len(prompt.tokens) < self._server.run.context:
            with suppress(ProxyError):
                await cache.read(prompt._replace(tokens=prompt.tokens[:-1]), on_step=steps.append)
        else:
            await cache.switch_to(prompt)
        cache.note_request(prompt)

    async def _prompt_of(self, request: Request, errand: Errand, revision: Revision | None) -> Prompt:
        tokens = await self._server.tokens_of(request.chat)
        prompt = Prompt(tokens, f"{self._profile}-{errand}", revision)
        if revision and errand in _WORTH_A_SNAPSHOT and not request.chat.is_private:
            return prompt._replace(contents=contents_of(request.chat, None), storable=len(tokens))
        return prompt

    async def _answer(self, request: Request, response: httpx.Response, body: bytes, steps: list[Timings]) -> None:
        with suppress(ValueError, LookupError, TypeError):
            body = _with_steps_counted(body, steps)
        await request.exchange.relay(replayed(response, body))


def _kept_alive(request: Request, errand: Errand, is_held_up: Callable[[], bool]) -> AbstractContextManager[None]:
    if errand is Errand.PROPOSER and not request.is_streamed:
        return request.exchange.kept_alive(JSON, is_held_up)  # its time limit is for the model's silence only
    return request.kept_alive()


def _with_steps_counted(body: bytes, steps: list[Timings]) -> bytes:
    """The proposer forecasts its run from the timings, so they must cover what was read on its behalf."""
    if not steps:
        return body
    answer = json.loads(body)
    timings = answer["timings"]
    read = sum(step.prompt_n for step in steps)
    timings["prompt_n"] += read
    timings["cache_n"] = max(timings["cache_n"] - read, 0)
    timings["prompt_ms"] += sum(step.prompt_ms for step in steps)
    return json.dumps(answer).encode()

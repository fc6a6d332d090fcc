"""Fills llama-server's prompt cache, a few tokens at a time.

The server works in a slot and keeps other prompts in RAM. It saves the slot there, and looks there for a better
start, only when a request shares less than half of the slot's prompt. Otherwise it cuts the slot's prompt back to
what they share, and the rest is lost.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from memproxy.http.upstream import RawHeaders, Upstream

Tokens = list[int]

# The server cannot be stopped within a batch, which by default is 2,048 tokens. So each request is a short step:
# as long as a chat can be kept waiting, but no shorter than the CPU reads efficiently.
STEP_SECONDS = 2
SHORTEST_STEP = 8
LONGEST_STEP = 32
_PARKED = [900, 901, 902]  # any tokens that no prompt starts with


class PromptCache:
    def __init__(self, upstream: Upstream, before_step: Callable[[], Awaitable[None]]) -> None:
        self.credentials: RawHeaders = upstream.own_credentials
        self.held: Tokens = []  # the main prompt, as far as it has been read. A request for less would cut it back.
        self.set_aside: list[Tokens] = []  # the others that wait in RAM
        self._upstream = upstream
        self._before_step = before_step
        self._step = SHORTEST_STEP
        self._keeps_two: bool | None = None

    def reset(self) -> None:
        self.held, self.set_aside, self._keeps_two = [], [], None

    async def rehearse(self) -> None:
        """Try `_read_aside` on a few tokens. It fails without a RAM cache, and with some arrangements of slots."""
        if self._keeps_two is None:
            first = list(range(910, 918))
            for tokens in (first, first[:3], _PARKED):
                await self._complete(tokens)
            self._keeps_two = (await self._complete([*first, 918])).get("cache_n") == len(first)

    async def have_ready(self, main: Tokens, others: list[Tokens]) -> None:
        """Read the main prompt, then the others if that does not cost it. With none, what the slot holds is kept."""
        if main:
            await self._read(main)
        wanted: list[Tokens] = []
        for tokens in others if self._keeps_two else ():
            if not any(longer[: len(tokens)] == tokens for longer in (main, *wanted)):
                wanted.append(tokens)
        self.set_aside = [tokens for tokens in self.set_aside if tokens in wanted]
        in_slot = main
        for tokens in wanted:
            if tokens not in self.set_aside:
                await self._read_aside(tokens, in_slot)
                self.set_aside.append(tokens)
                in_slot = []
        if wanted and in_slot:
            await self._park()

    async def _read(self, tokens: Tokens) -> None:
        # At least one step, which fetches the prompt back from RAM if it is there.
        end = min(_shared_length(self.held, tokens), len(tokens) - 1)
        while end < len(tokens):
            end += self._step
            await self._before_step()
            timings = await self._complete(tokens[:end])
            self.held = tokens[:end]
            tokens_a_second = timings.get("prompt_per_second") or 0
            self._step = int(min(max(tokens_a_second * STEP_SECONDS, SHORTEST_STEP), LONGEST_STEP))

    async def _read_aside(self, tokens: Tokens, in_slot: Tokens) -> None:
        """Read the tokens without losing the prompt in the slot. Both end up in RAM, even if this is cancelled."""
        main = self.held
        # The first step ends short of half of the slot's prompt, so that the server saves that.
        self.held, self._step = in_slot[: max(len(in_slot) // 2 - SHORTEST_STEP - 1, 0)], SHORTEST_STEP
        try:
            await self._read(tokens)
        finally:
            self.held = main
            await self._park()

    async def _park(self) -> None:
        """Move the slot's prompt to RAM, so that the next request gets the best of all that is there."""
        await self._complete(_PARKED, to_the_end=True)

    async def _complete(self, tokens: Tokens, *, to_the_end: bool = False) -> dict[str, Any]:
        """Returns the server's timings."""
        body = {"prompt": tokens, "n_predict": 0, "cache_prompt": True, "response_fields": ["timings"]}
        request = asyncio.create_task(self._upstream.ask("/completion", self.credentials, body))
        try:
            return dict((await asyncio.shield(request)).get("timings") or {})
        except asyncio.CancelledError:
            # A chat that found this slot busy would be given another, which lacks its history.
            if not to_the_end and (await self._upstream.capacity(self.credentials)).slots == 1:
                request.cancel()
            await asyncio.gather(request, return_exceptions=True)
            raise


def _shared_length(one: Tokens, other: Tokens) -> int:
    differences = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differences, min(len(one), len(other)))

"""This module asks llama-server whether it is up, and what the standing entries cost in its own tokens."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, Generic, NamedTuple, TypeVar

from starlette.requests import Request

from memcommon.client import Timings
from memproxy.http.errors import ProxyError
from memproxy.http.upstream import CREDENTIAL_HEADERS, GLANCE_SECONDS, RawHeaders, Upstream
from memproxy.memory.view import Memory, MemoryState
from memproxy.options import Settings
from memproxy.prompt.placement import around, block_text
from memproxy.prompt.plan import Note, Plan, as_facts

T = TypeVar("T")


class Health(NamedTuple):
    up: bool
    problem: str = ""
    model: str | None = None
    context: int | None = None


class Cost(NamedTuple):
    total: int  # with the words that introduce the entries
    by_entry: dict[int, int]


class Speed(NamedTuple):
    """Each is in tokens a second over the recent chats, and None before the first."""

    reading: float | None
    writing: float | None


class _BackgroundQuestion(Generic[T]):
    """A view waits for the answer only briefly, and the question goes on without it."""

    def __init__(self) -> None:
        self.answer: T | None = None
        self._task: asyncio.Task[None] | None = None

    async def run(self, ask: Callable[[], Awaitable[T | None]], patience: float) -> None:
        async def note() -> None:
            self.answer = await ask()

        if self._task is None or self._task.done():
            self._task = asyncio.create_task(note())
        await asyncio.wait([self._task], timeout=patience)


class Model:
    """`patience` is how many seconds to wait. After it comes the last answer that still holds, or None."""

    def __init__(self, settings: Settings, memory: Memory, upstream: Upstream) -> None:
        self._upstream = upstream
        self._place = settings.place
        self._recent = memory.recent
        self._health: _BackgroundQuestion[Health] = _BackgroundQuestion()
        self._cost: _BackgroundQuestion[tuple[object, Cost]] = _BackgroundQuestion()

    async def health(self, request: Request, patience: float) -> Health | None:
        await self._health.run(lambda: self._ask_health(_credentials(request)), patience)
        return self._health.answer

    async def cost(self, request: Request, state: MemoryState, patience: float) -> Cost | None:
        if not state.standing:
            return Cost(0, {})
        subject = state.revision.epoch, [entry.id for entry in state.standing]  # an edit changes the epoch

        def known() -> Cost | None:
            counted, cost = self._cost.answer or (None, None)
            return cost if counted == subject else None

        async def count() -> tuple[object, Cost] | None:
            with suppress(ProxyError, TimeoutError, LookupError, TypeError):
                return subject, await asyncio.wait_for(self._ask_cost(state, _credentials(request)), GLANCE_SECONDS)
            return None

        if known() is None:
            await self._cost.run(count, patience)
        return known()

    def speed(self) -> Speed:
        timings: list[Timings] = [record.timings for record in self._recent.records if record.timings]
        return Speed(
            _rate((one.prompt_n, one.prompt_ms) for one in timings),
            # The first token comes with the prompt, so a reply of one token says nothing about writing.
            _rate((one.predicted_n, one.predicted_ms) for one in timings if one.predicted_n > 1),
        )

    async def _ask_health(self, credentials: RawHeaders) -> Health:
        try:
            await self._upstream.glance("/health", credentials)
        except ProxyError as error:
            return Health(False, str(error))
        with suppress(ProxyError, LookupError, TypeError):
            props = await self._upstream.glance("/props", credentials)
            name = PurePosixPath(props["model_path"]).name
            return Health(True, model=name, context=props["default_generation_settings"]["n_ctx"])
        return Health(True)

    async def _ask_cost(self, state: MemoryState, credentials: RawHeaders) -> Cost:
        """One call counts the text as a chat gets it: a line of introduction, and then an entry a line."""
        facts = as_facts(state.standing, "standing")
        if self._place == "system":
            text = block_text(Plan(facts))
        else:
            text, _ = around(Note(0, facts), self._place)
        tokens = (await self._upstream.ask("/tokenize", credentials, {"content": text, "with_pieces": True}))["tokens"]
        per_line = _tokens_per_line(token["piece"] for token in tokens)
        return Cost(len(tokens), {entry.id: per_line[line] for line, entry in enumerate(state.standing, 1)})


def _tokens_per_line(pieces: Iterable[Any]) -> list[int]:
    """A piece is text, or a list of bytes where it holds part of a character."""
    counts = [0]
    for piece in pieces:
        counts[-1] += 1
        counts += [0] * piece.count("\n" if isinstance(piece, str) else ord("\n"))
    return counts


def _rate(samples: Iterable[tuple[int, float]]) -> float | None:
    timed = [(tokens, ms) for tokens, ms in samples if tokens > 0 and ms > 0]
    if not timed:
        return None
    return 1000 * sum(tokens for tokens, _ in timed) / sum(ms for _, ms in timed)


def _credentials(request: Request) -> RawHeaders:
    return [(name, value) for name, value in request.headers.raw if name in CREDENTIAL_HEADERS]

"""Knows which tokens llama-server's slot holds, and brings it to hold the start of a given prompt.

The server reads a prompt from the first token that differs from its slot's, and the rest of the slot is then lost. So
before the slot changes hands it is saved, and the snapshot that fits the new prompt best is restored. Whatever is
believed here wrongly costs time only, because the server compares the tokens itself.

Only the holder of the slot may call.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from memcommon.client import Timings
from memproxy.http.errors import ProxyError
from memproxy.prompt.prefixes import shared_length
from memproxy.slot.progress import Activity, Progress
from memproxy.slot.prompt import UNKNOWN, Prompt
from memproxy.slot.server import SLOT, STRAY_TOKENS, Model, Server
from memproxy.slot.snapshots import Snapshots
from memstore.store import Revision

T = TypeVar("T")

log = logging.getLogger(__name__)

# The server cannot be stopped within a batch, which by default is 2,048 tokens. So each request is a short step:
# as long as a chat can be kept waiting, but no shorter than the CPU reads efficiently.
STEP_SECONDS = 2
SHORTEST_STEP = 8
LONGEST_STEP = 32
FILE_SECONDS = 120  # for a snapshot to be written or read
WORTH_A_FILE = 3  # tokens; fewer are read again sooner than a file is moved
_SLOW_TOKENS_A_SECOND = 3


class PromptCache:
    def __init__(self, server: Server, snapshots: Snapshots, *, reads_ahead: bool) -> None:
        self.progress = Progress()
        self.held = UNKNOWN
        self.changed_at = 0.0
        self.has_restarted = False  # the server has started since the last request, so that its RAM holds no chat
        self._server = server
        self._snapshots = snapshots
        self._is_wanted = reads_ahead or snapshots.are_wanted
        self._certain = 0  # how many of those tokens are surely there: a request may be stopped at any point
        self._ends_with_reply = False
        self._uncounted_reply = ""
        self._examined_run = ""
        self._model: Model | None = None

    @property
    def is_attached(self) -> bool:
        return self._model is not None and self._server.is_usable and self._server.run.identity == self._examined_run

    @property
    def can_read_ahead(self) -> bool:
        return self.is_attached and self._model is not None and self._model.can_rewind

    @property
    def slot_to_name(self) -> int | None:
        """Snapshots go through one slot. Without them the server must choose, or it would not use its RAM cache."""
        if self._snapshots.are_on and self._server.run.slots > 1:
            return SLOT
        return None

    @property
    def unsaved(self) -> int:
        """How many tokens a restart of the server would lose."""
        tokens = self.held.tokens[: self.held.storable]
        if not self._snapshots.are_on:
            return 0
        return len(tokens) - self._snapshots.best_for(tokens)[1]

    @property
    def is_on_disk(self) -> bool:
        tokens = self.held.tokens
        return len(tokens) - self._snapshots.best_for(tokens)[1] < WORTH_A_FILE

    @property
    def would_be_lost(self) -> bool:
        """Whether other work would cost what the slot holds, although there are snapshots."""
        if not self._snapshots.are_on or self.is_on_disk:
            return False
        return not self.held.storable or not self._snapshots.has_room_for(self.held, by_evicting=True)

    async def attach(self) -> None:
        """Notice a server that has started since the last call, and examine it."""
        if not self._is_wanted or self.is_attached or not self._server.is_usable:
            return
        self.lose_track()
        self.progress.begin(Activity.READING)
        with suppress(ProxyError):
            await self._unbroken(self._examine(), self._patience(SHORTEST_STEP))

    def examine_again(self) -> None:
        self._model = None

    def lose_track(self) -> None:
        self._now_holds(UNKNOWN)

    def save_nothing(self) -> None:
        """Keep what the slot holds now off the disk."""
        self.held = self.held._replace(storable=0)

    def is_older_than(self, revision: Revision) -> bool:
        """Say whether the slot may hold what was forgotten by that revision."""
        return self.held.revision is not None and self.held.revision.last_forget != revision.last_forget

    def missing(self, prompt: Prompt) -> int:
        """Return how many of the prompt's tokens are neither in the slot nor in a snapshot."""
        in_slot = shared_length(self.held.tokens, prompt.tokens)
        return len(prompt.tokens) - max(in_slot, self._snapshots.best_for(prompt.tokens)[1])

    async def switch_to(self, prompt: Prompt) -> int:
        """Get the slot ready for the prompt, and return how many of its tokens are there."""
        if not self.is_attached:
            return 0
        with suppress(ProxyError):
            await self._count_reply()
            if self._snapshots.are_on:
                await self._switch_by_snapshots(prompt)
            elif prompt.owner != self.held.owner and self.can_read_ahead:
                await self._switch_by_ram_cache(prompt)
        return shared_length(self.held.tokens, prompt.tokens)

    async def read(
        self,
        prompt: Prompt,
        *,
        before_step: Callable[[], Awaitable[None]] | None = None,
        on_step: Callable[[Timings], None] = lambda _: None,
    ) -> None:
        """Have the model read the prompt, in short steps."""
        end = await self.switch_to(prompt)
        if end == len(prompt.tokens) == len(self.held.tokens):
            self.held = prompt
        elif end == len(prompt.tokens) > 0 and prompt.revision and self.is_older_than(prompt.revision):
            await self._step(prompt)  # cuts off the rest
        while end < len(prompt.tokens):
            if before_step:
                await before_step()
            self.progress.begin(Activity.READING, len(prompt.tokens) - end)
            end = min(end + self._step_size(prompt), len(prompt.tokens))
            on_step(await self._step(prompt._replace(tokens=prompt.tokens[:end])))

    def note_request(self, prompt: Prompt) -> None:
        """Note that the prompt is being sent by other means."""
        in_slot = min(shared_length(self.held.tokens, prompt.tokens), self._certain)
        self.progress.begin(Activity.READING, len(prompt.tokens) - in_slot if prompt.tokens else None)
        self._now_holds(prompt)
        self._certain = in_slot
        self.has_restarted = False

    def note_reply(self, text: str = "", reasoning: str = "", timings: Timings | None = None) -> None:
        """Note that the model has read the prompt of the last request, and has written this much."""
        self._certain = len(self.held.tokens)
        self._ends_with_reply = True
        if timings:
            self.progress.measure(timings)
        contents = self.held.contents
        self.held = self.held._replace(contents=contents._replace(texts=[*contents.texts, text, reasoning]))
        if self.held.tokens and not reasoning:
            self._uncounted_reply = text

    def note_draft_sent(self, message: str, owner: str) -> None:
        """What was read of a draft may be saved once it is a message, as it must be if a stage takes the slot."""
        held = self.held
        if held.draft and held.storable and message.startswith(held.draft):
            contents = held.contents._replace(texts=[*held.contents.texts, message])
            self.held = held._replace(owner=owner, contents=contents, storable=len(held.tokens), draft="")

    async def save(self, owner: str = "") -> None:
        """Keep what no snapshot holds yet, under its own name or the one given."""
        if not self.is_attached or self.unsaved < WORTH_A_FILE:
            return
        with suppress(ProxyError):
            await self._count_reply()
            held = self.held
            # Beyond these may lie a draft, or what was in the slot before a request that never arrived.
            known = min(held.storable, self._certain)
            if known < len(held.tokens):
                if not known or not self.can_read_ahead:
                    return
                await self._step(held._replace(tokens=held.tokens[:known], draft=""))
            self.progress.begin(Activity.SAVING)
            held = self.held._replace(owner=owner or held.owner)
            await self._unbroken(self._snapshots.save(held, ends_with_reply=self._ends_with_reply), FILE_SECONDS)
        if not owner:
            self.save_nothing()  # after a failure too, or a full disk would be tried for ever

    async def clear(self) -> None:
        """Overwrite the slot, and save nothing of it."""
        if self.can_read_ahead:
            await self._step(UNKNOWN._replace(tokens=STRAY_TOKENS[:1]))
        self.lose_track()

    async def _examine(self) -> None:
        run = self._server.run.identity
        model = await self._server.examine()
        await self._snapshots.attach(model.fingerprint)
        if not model.can_rewind:
            log.info("read-ahead is off: this model cannot go back in what it has read")
        self.has_restarted = self._examined_run not in ("", run)
        self._model = model
        self._examined_run = run

    async def _switch_by_snapshots(self, prompt: Prompt) -> None:
        in_slot = shared_length(self.held.tokens, prompt.tokens)
        storable = min(self.held.storable, len(self.held.tokens))
        is_carried_on = min(in_slot, prompt.storable) >= storable
        if prompt.owner != self.held.owner and not is_carried_on:
            await self.save()
            in_slot = shared_length(self.held.tokens, prompt.tokens)
        snapshot, in_snapshot = self._snapshots.best_for(prompt.tokens)
        if snapshot is None or in_snapshot - in_slot < WORTH_A_FILE:
            return
        if not self.can_read_ahead and not len(snapshot.tokens) == in_snapshot < len(prompt.tokens):
            return
        self.progress.begin(Activity.RESTORING)
        self.lose_track()
        if await self._unbroken(self._snapshots.restore(snapshot), FILE_SECONDS):
            # It is on disk already, so nothing of it is to be saved.
            self._now_holds(Prompt(snapshot.tokens, snapshot.owner, prompt.revision))

    async def _switch_by_ram_cache(self, prompt: Prompt) -> None:
        """The server copies its slot to RAM, and looks there, only for a request that shares under half of the slot.

        Our block makes chats share more than that, so a short request goes first.
        """
        half = (len(self.held.tokens) - 1) // 2
        in_slot = shared_length(self.held.tokens, prompt.tokens)
        if prompt.has_history and in_slot > half:
            await self._step(UNKNOWN._replace(tokens=STRAY_TOKENS[:1]))
        elif self.held.has_history and in_slot > half > 0:
            await self._step(prompt._replace(tokens=prompt.tokens[:half]))

    async def _step(self, prompt: Prompt) -> Timings:
        async def read() -> Timings:
            # Whether or not the step arrives, the slot will begin with this much.
            in_slot = min(shared_length(self.held.tokens, prompt.tokens), self._certain)
            self._now_holds(prompt._replace(tokens=prompt.tokens[:in_slot]))
            timings = await self._server.read(prompt.tokens, slot=self.slot_to_name)
            self._now_holds(prompt)
            self.progress.measure(timings)
            return timings

        return await self._unbroken(read(), self._patience(self._step_size(prompt)))

    def _step_size(self, prompt: Prompt) -> int:
        tokens = (self.progress.tokens_a_second or 0) * STEP_SECONDS
        size = int(min(max(tokens, SHORTEST_STEP), LONGEST_STEP))
        if prompt.draft:
            return size // 2  # Enter may come at any moment
        return size

    def _patience(self, tokens: int) -> float:
        return STEP_SECONDS + 2 * tokens / (self.progress.tokens_a_second or _SLOW_TOKENS_A_SECOND)

    async def _count_reply(self) -> None:
        """The slot holds the model's own reply too, which some templates keep in the history as it was written."""
        if self._uncounted_reply:
            tokens = self.held.tokens + await self._server.tokenize(self._uncounted_reply, is_start=False)
            self.held = self.held._replace(tokens=tokens, storable=len(tokens) if self.held.storable else 0)
            self._certain = len(tokens)
            self._uncounted_reply = ""

    def _now_holds(self, prompt: Prompt) -> None:
        self.held = prompt
        self.changed_at = time.monotonic()
        self._certain = len(prompt.tokens)
        self._ends_with_reply = False
        self._uncounted_reply = ""

    async def _unbroken(self, work: Coroutine[Any, Any, T], patience: float) -> T:
        """Let short work end even if its caller is interrupted, so that what the slot holds stays known."""
        task = asyncio.create_task(work)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            deadline = time.monotonic() + patience
            while not task.done() and time.monotonic() < deadline:
                with suppress(asyncio.CancelledError):  # a keystroke and Enter may both interrupt one step
                    await asyncio.wait([task], timeout=deadline - time.monotonic())
            task.cancel()
            raise

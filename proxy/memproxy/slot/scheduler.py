"""Decides who has the model. Every request that makes it work holds the slot through this one scheduler."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

TYPING_SECONDS = 30  # how long after a keystroke the draft keeps the slot


class Priority(IntEnum):
    """The lowest number goes first."""

    PERSON = 0  # somebody waits for the answer
    DRAFT = 1  # what the operator is typing
    CHAT_IN_PROGRESS = 2  # reading ahead for its next question
    TASK = 3  # a front end's title, tags or suggestions
    UPKEEP = 4  # reading ahead for a new chat and for the older ones
    PROPOSER = 5


def interrupts(claim: Priority, holder: Priority) -> bool:
    # The proposer would lose minutes of writing to each entry that the operator approves while it runs.
    if holder is Priority.PROPOSER:
        return claim <= Priority.DRAFT
    return claim < holder


class State(StrEnum):
    IDLE = "idle"
    ANSWERING = "answering"
    READING_AHEAD = "reading ahead"
    IN_BACKGROUND = "in the background"
    GIVING_WAY = "giving way"


_STATES = {
    Priority.PERSON: State.ANSWERING,
    Priority.DRAFT: State.READING_AHEAD,
    Priority.CHAT_IN_PROGRESS: State.READING_AHEAD,
    Priority.TASK: State.IN_BACKGROUND,
    Priority.UPKEEP: State.READING_AHEAD,
    Priority.PROPOSER: State.IN_BACKGROUND,
}


class Interrupted(Exception):
    """Something more urgent needed the slot. The work may ask for it again."""


@dataclass(eq=False)
class Claim:
    priority: Priority
    can_share: bool  # the server has other slots, so that one person need not wait for another
    is_alone: bool = True  # False for a request that runs beside another, in a slot that we know nothing of
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    deadline: asyncio.Timeout | None = None  # moving it to now is what interrupts the holder
    must_give_way: bool = False


class Scheduler:
    def __init__(self, proposer_pause: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._proposer_pause = proposer_pause
        self._clock = clock
        self._holders: list[Claim] = []
        self._waiting: list[Claim] = []
        self._chats_under_way = 0
        self._chatting_until = 0.0
        self._typing_until = 0.0
        self._errands_away_until = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def state(self) -> State:
        if not self._holders:
            return State.IDLE
        if self._holders[0].must_give_way:
            return State.GIVING_WAY
        return _STATES[self._holders[0].priority]

    @property
    def holder(self) -> Priority | None:
        return self._holders[0].priority if self._holders else None

    @property
    def is_kept_for_a_draft(self) -> bool:
        return self._clock() < self._typing_until

    @asynccontextmanager
    async def hold(self, priority: Priority, *, can_share: bool = False) -> AsyncIterator[Claim]:
        """Wait for the slot, and hold it for the block. Below PERSON, the block may end with Interrupted."""
        claim = Claim(priority, can_share)
        self._waiting.append(claim)
        try:
            self._decide()
            await claim.granted.wait()
            if claim.must_give_way:
                raise Interrupted
            async with asyncio.timeout(None) as claim.deadline:
                yield claim
        except TimeoutError:
            if claim.must_give_way:
                raise Interrupted from None
            raise
        finally:
            (self._holders if claim.granted.is_set() else self._waiting).remove(claim)
            self._decide()

    @contextmanager
    def chat_under_way(self) -> Iterator[None]:
        """Keep the slot free from a chat's arrival on, since its stages may ask the model before the chat does."""
        self._chats_under_way += 1
        self._typing_until = 0
        self._decide()
        try:
            yield
        finally:
            self._chats_under_way -= 1
            self._chatting_until = self._clock() + self._proposer_pause
            self._decide()

    def note_typing(self, *, has_draft: bool) -> None:
        self._typing_until = self._clock() + TYPING_SECONDS if has_draft else 0
        self._chatting_until = self._clock() + self._proposer_pause
        self._decide()

    def keep_errands_away(self, seconds: float) -> None:
        """This is for a chat that has no snapshot to come back from, such as a private one."""
        self._errands_away_until = self._clock() + seconds
        self._decide()

    def _decide(self) -> None:
        self._waiting.sort(key=lambda claim: claim.priority)
        ready = [claim for claim in self._waiting if self._delay_of(claim.priority) == 0]
        for claim in ready:
            if self._may_enter(claim):
                claim.is_alone = not self._holders
                self._waiting.remove(claim)
                self._holders.append(claim)
                claim.granted.set()
        for holder in self._holders:
            is_outranked = any(interrupts(claim.priority, holder.priority) for claim in ready)
            if is_outranked or self._delay_of(holder.priority) != 0:
                self._interrupt(holder)
        self._decide_again_later()

    def _may_enter(self, claim: Claim) -> bool:
        return all(claim.can_share and holder.priority is Priority.PERSON for holder in self._holders)

    def _delay_of(self, priority: Priority) -> float | None:
        """Return the seconds for which this priority must stay away, or None for as long as a chat is under way."""
        if priority is Priority.PERSON:
            return 0
        if self._chats_under_way:
            return None
        until = 0.0
        if priority > Priority.DRAFT:
            until = self._typing_until
        if priority in (Priority.TASK, Priority.PROPOSER):
            until = max(until, self._errands_away_until)
        if priority is Priority.PROPOSER:
            until = max(until, self._chatting_until)
        return max(until - self._clock(), 0)

    def _interrupt(self, holder: Claim) -> None:
        if not holder.must_give_way:
            holder.must_give_way = True
            if holder.deadline:
                holder.deadline.reschedule(0)

    def _decide_again_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        delays = list(filter(None, (self._delay_of(claim.priority) for claim in self._waiting)))
        if delays:
            self._timer = asyncio.get_running_loop().call_later(min(delays), self._decide)

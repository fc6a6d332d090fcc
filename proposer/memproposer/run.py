"""A run: asks the model about each chunk, and sees that what is finished reaches the disk however the run ends."""

import json
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

from memcommon.client import Client, Loading, ModelError, Refused, Unreachable
from memproposer.checks import Checker
from memproposer.chunks import Chunk, digest
from memproposer.display import counted, progress_bar, say
from memproposer.errors import BadReply, ProposerError
from memproposer.model import ask
from memproposer.output import Output
from memproposer.pace import Meter, duration
from memproposer.plan import Plan
from memproposer.prompt import MAX_SUGGESTIONS
from memproposer.replies import suggestions_in
from memproposer.settings import Settings
from memproposer.state import LockedState

RESTART_SECONDS = 5.0  # for a server that crashed to come back, lest one crash end a night's run
_MAX_MISSES = 3  # chunks in a row that found no model


@dataclass
class Outcome:
    finished: int = 0  # chunks
    dropped: int = 0
    proposals: int = 0
    file: Path | None = None
    interrupted: bool = False
    faulted: bool = False  # the state could not be saved
    meter: Meter = field(default_factory=Meter)


class Run:
    def __init__(self, settings: Settings, plan: Plan, state: LockedState) -> None:
        self._settings, self._plan, self._state = settings, plan, state
        self._checker = Checker(state.proposals)
        self._outcome = Outcome()
        self._chars_left = plan.chars

    def complete(self, output: Output) -> Outcome:
        state, outcome = self._state, self._outcome
        if state.proposals:
            say(f"Recovered {counted(len(state.proposals), 'proposal')} from a run that did not end.")
        try:
            if self._settings.force:
                state.forget(chunk.key for chunk in self._plan.chunks)
            self._ask_about_all()
        except KeyboardInterrupt:
            outcome.interrupted = True
        except ProposerError as error:
            self._fault(error)
        if proposals := state.proposals:
            try:
                outcome.file, outcome.proposals = output.write(proposals), len(proposals)
            except ProposerError as error:
                raise ProposerError(f"{error} (the next run writes the finished chunks)") from error
        try:
            state.settle()
        except ProposerError as error:
            self._fault(error)
        return outcome

    def _fault(self, error: ProposerError) -> None:
        self._outcome.faulted = True
        say(f"Error: {error}")

    def _ask_about_all(self) -> None:
        chunks, total, misses = self._plan.chunks, self._chars_left, 0
        with self._settings.client() as client, progress_bar(total) as advance:
            for number, chunk in enumerate(chunks, 1):
                advance(total - self._chars_left, self._time_left() or "measuring the model's speed")
                label = f"{chunk.source}: chunk {number}/{len(chunks)}"
                self._chars_left -= len(chunk.text)
                try:
                    self._ask_about(chunk, client, label)
                    misses = 0
                except (ModelError, BadReply) as error:
                    say(f"{label} failed: {error}")
                    misses = misses + 1 if _finds_no_model(error) else 0
                    if misses == _MAX_MISSES or isinstance(error, Loading):
                        say(f"Giving up: no model answers at {client.url}. Start it, or check --profile and --url.")
                        return
                    if misses and self._outcome.finished:
                        time.sleep(RESTART_SECONDS)

    def _ask_about(self, chunk: Chunk, client: Client, label: str) -> None:
        outcome, started = self._outcome, time.monotonic()
        answer = ask(client, chunk.text, self._settings.timeout, say)
        outcome.meter.add(len(chunk.text), answer.timings)
        if pace := outcome.meter.pace:
            self._state.paces[digest(self._settings.model)] = pace
        kept, dropped = self._checker.check(suggestions_in(answer), chunk)
        self._state.keep(chunk, kept)
        outcome.finished += 1
        outcome.dropped += len(dropped)
        report = [f"{len(kept)} kept", f"{len(dropped)} dropped", duration(time.monotonic() - started)]
        say(f"{label}: {', '.join(filter(None, [*report, self._time_left()]))}")
        if self._settings.verbose:
            for suggestion, reason in dropped:
                say(f"  dropped ({reason}): {json.dumps(suggestion, ensure_ascii=False)}")
        if len(kept) == MAX_SUGGESTIONS:
            say("  That is the most that one chunk gives. --force with a smaller --chunk-chars may find more.")

    def _time_left(self) -> str:
        pace = self._state.paces.get(digest(self._settings.model))
        if not (pace and self._chars_left):
            return ""
        tokens_left = self._outcome.meter.tokens_in(self._chars_left)
        return f"about {duration(pace.seconds(tokens_left, self._chars_left))} left"


def _finds_no_model(error: Exception) -> bool:
    """Whether any other chunk would fail in the same way."""
    if isinstance(error, Refused):
        return error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND)
    return isinstance(error, Unreachable)

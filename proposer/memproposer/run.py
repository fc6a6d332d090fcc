"""A run: asks the model about each chunk, and puts each chunk's proposals on the disk before it marks that done."""

import json
import time
from functools import reduce
from http import HTTPStatus

from memcommon.client import Client, Loading, ModelError, Refused, Unreachable
from memproposer.checks import Checker, Dropped
from memproposer.chunks import MAX_SUGGESTIONS, Chunk
from memproposer.display import counted, progress_bar, say
from memproposer.errors import BadReply, ProposerError
from memproposer.model import ask
from memproposer.outcome import Ending, Outcome
from memproposer.output import Output
from memproposer.pace import Work, duration
from memproposer.plan import Plan
from memproposer.prompt import question_about, work_for
from memproposer.replies import suggestions_in
from memproposer.sentences import digest
from memproposer.settings import Settings
from memproposer.state import LockedState
from memproposer.summary import load_command

RESTART_SECONDS = 5.0  # for a server that crashed to come back, lest one crash end a night's run
_MAX_MISSES = 3  # chunks in a row that found no model


class Run:
    """`started` is when the time budget began, on the monotonic clock."""

    def __init__(self, settings: Settings, plan: Plan, state: LockedState, output: Output, started: float) -> None:
        self._settings = settings
        self._plan = plan
        self._state = state
        self._output = output
        self._started = started
        self._checker = Checker()
        self._outcome = Outcome()
        self._work_left = reduce(Work.plus, map(work_for, plan.chunks), Work())
        self._misses = 0
        self._has_invited_review = False

    def complete(self) -> Outcome:
        self._recover()
        try:
            self._record_plan()
            self._propose_memories()
            self._ask_about_all()
        except KeyboardInterrupt:
            self._outcome.ending = Ending.INTERRUPTED
        except ProposerError as error:
            self._report_fault(error)
        try:
            self._state.save()
        except ProposerError as error:
            self._report_fault(error)
        return self._outcome

    def _report_fault(self, error: ProposerError) -> None:
        self._outcome.ending = Ending.FAULT
        say(f"Error: {error}")

    def _recover(self) -> None:
        unwritten = self._state.unwritten
        if unwritten:
            with self._output.adding() as proposals:
                proposals += filter(self._checker.is_new, unwritten)
            say(f"Recovered {counted(len(unwritten), 'proposal')} from a run that did not end.")

    def _record_plan(self) -> None:
        """This is saved at once, so that a plain run can finish a forced one that was killed."""
        plan = self._plan
        if self._settings.force:
            self._state.mark_not_done(mark for chunk in plan.chunks for mark in chunk.marks)
        self._state.note_screened_out(plan.screen_name, plan.selection.screened_out)
        self._state.save()

    def _propose_memories(self) -> None:
        memories = self._plan.memories
        if memories:
            with self._output.adding() as proposals:
                proposals += filter(self._checker.is_new, (memory.proposal for memory in memories))
            self._state.mark_done(memory.mark for memory in memories)

    def _ask_about_all(self) -> None:
        chunks = self._plan.chunks
        if self._settings.no_model and (chunks or not self._plan.memories):
            raise ProposerError(self._settings.no_model)
        with self._settings.client() as client, progress_bar(len(chunks)) as advance:
            for index, chunk in enumerate(chunks):
                work = work_for(chunk)
                if index and not self._has_time_for(work):
                    self._outcome.ending = Ending.OUT_OF_TIME
                    return
                self._invite_review()
                advance(index, self._time_left() or "measuring the model's speed")
                self._work_left = self._work_left.plus(work, times=-1)
                self._try(chunk, client, f"{chunk.label}: chunk {index + 1}/{len(chunks)}")

    def _try(self, chunk: Chunk, client: Client, label: str) -> None:
        try:
            self._ask_about(chunk, client, label)
            self._misses = 0
        except (ModelError, BadReply) as error:
            say(f"{label} failed: {error}")
            self._outcome.failed += 1
            self._misses = self._misses + 1 if _finds_no_model(error) else 0
            if self._misses == _MAX_MISSES or isinstance(error, Loading):
                advice = "Start it, or check --profile and --url."
                raise ProposerError(f"giving up: no model answers at {client.url}. {advice}") from error
            if self._misses and self._outcome.finished:
                time.sleep(RESTART_SECONDS)

    def _ask_about(self, planned: Chunk, client: Client, label: str) -> None:
        outcome = self._outcome
        started = time.monotonic()
        watch = self._plan.watch
        chunk = watch.what_remains(planned)
        if not chunk.passages:
            outcome.finished += 1
            say(f"{label}: skipped, because its text has left the transcript")
            return

        answer = ask(client, question_about(chunk), self._settings.timeout)
        outcome.meter.add(work_for(chunk), answer.timings)
        if outcome.meter.pace:
            self._state.paces[digest(self._settings.model)] = outcome.meter.pace
        suggestions = suggestions_in(answer, chunk)

        with self._output.adding() as proposals:
            # A forget cleans the chats first and this folder last, so either it or this check sees the text.
            chunk = watch.what_remains(chunk)
            kept, dropped = self._checker.check(suggestions, chunk)
            proposals += kept
        self._state.mark_done(chunk.marks)

        outcome.finished += 1
        outcome.dropped += len(dropped)
        figures = [f"{len(kept)} kept", f"{len(dropped)} dropped", duration(time.monotonic() - started)]
        say(f"{label}: {', '.join(filter(None, [*figures, self._time_left()]))}")
        self._show(dropped)
        if len(kept) == MAX_SUGGESTIONS and not chunk.statements:
            say("  That is the most that one chunk gives. --force with a smaller --chunk-chars may find more.")

    def _show(self, dropped: list[Dropped]) -> None:
        if self._settings.verbose:
            for suggestion, reason in dropped:
                say(f"  dropped ({reason}): {json.dumps(suggestion, ensure_ascii=False)}")

    def _invite_review(self) -> None:
        file = self._output.file
        if file and self._output.count and not self._has_invited_review:
            self._has_invited_review = True
            say(f"You can review while this goes on: `{load_command(file, self._settings)}`, or the /memory page.")

    def _seconds_for(self, work: Work) -> float:
        """Return 0 while the model's speed is unknown."""
        pace = self._state.paces.get(digest(self._settings.model))
        return pace.seconds(self._outcome.meter.corrected(work)) if pace else 0

    def _has_time_for(self, work: Work) -> bool:
        budget = self._settings.time_budget
        return budget is None or time.monotonic() - self._started + self._seconds_for(work) <= budget

    def _time_left(self) -> str:
        seconds = self._seconds_for(self._work_left)
        if self._work_left.read < 1 or not seconds:
            return ""
        return f"about {duration(seconds)} left"


def _finds_no_model(error: Exception) -> bool:
    """Say whether any other chunk would fail in the same way."""
    if isinstance(error, Refused):
        return error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
    return isinstance(error, Unreachable)

"""The last lines of a run: what came of it, and what to do next."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from memcommon.paths import memdir
from memproposer.display import counted
from memproposer.pace import duration
from memproposer.plan import Plan
from memproposer.run import Outcome
from memproposer.settings import Settings


def summary(settings: Settings, plan: Plan, outcome: Outcome, *, in_compose: bool) -> Iterator[str]:
    yield from plan.summary()
    if (meter := outcome.meter).read:
        spent = duration((meter.read_ms + meter.write_ms) / 1000)
        yield f"The model read {counted(meter.read, 'token')} and wrote {meter.written:,}, in {spent}."
    if outcome.dropped:
        hint = "" if settings.verbose else " (--verbose shows why)"
        yield f"The checks dropped {counted(outcome.dropped, 'suggestion')}{hint}."
    if unfinished := len(plan.chunks) - outcome.finished:
        yield f"{'Stopped' if outcome.interrupted else 'Ended'} with {counted(unfinished, 'chunk')} not done."
    again = "run this again for the chunks that are not done"
    if outcome.file:
        yield f"Wrote {counted(outcome.proposals, 'proposal')} to {outcome.file}"
        load = f"`{_load_command(outcome.file, in_compose)}`"
        yield f"Next: load and review them with {load} or on the /memory page{f', then {again}' if unfinished else ''}."
    elif unfinished:
        yield f"No file was written. Next: {again}."
    elif plan.unreadable or outcome.faulted:
        yield "No file was written. Next: put right what the errors above name, and run this again."
    elif plan.chunks:
        yield "No proposals, so no file was written. Next: add more transcripts, and run this again."
    elif plan.conversations:
        yield "Nothing new, so no file was written. Next: add more transcripts, or read these again with --force."
    else:
        folder = "transcripts/" if in_compose else str(settings.inputs[0])
        yield f"Nothing new: no conversation was found. Next: put transcripts in {folder} and run this again."


def _load_command(file: Path, in_compose: bool) -> str:
    if in_compose:
        return "docker compose run --rm memstore propose"
    inbox = Path(os.environ.get("MEMSTORE_PROPOSALS") or memdir())
    waits_there = file.match("proposals*.json") and file.parent.resolve() == inbox.resolve()
    return "memstore propose" if waits_there else f"memstore propose {shlex.quote(str(file))}"

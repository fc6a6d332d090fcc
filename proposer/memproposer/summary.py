"""The last lines of a run: what came of it, and what to do next."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memcommon.paths import memdir
from memproposer.display import counted
from memproposer.outcome import Ending, Outcome
from memproposer.output import Output
from memproposer.pace import duration
from memproposer.plan import Plan
from memproposer.selection import Fate
from memproposer.settings import Settings

_ENDINGS = {Ending.INTERRUPTED: "Stopped", Ending.OUT_OF_TIME: "The time budget ran out"}


def plan_summary(plan: Plan) -> Iterator[str]:
    chars = plan.selection.chars
    sent = chars[Fate.PASSED] + chars[Fate.FOREIGN] + chars[Fate.READ_ANYWAY]
    yield (
        f"{counted(plan.conversations, 'conversation')}: "
        f"{counted(sent, 'new character')} of yours in {counted(len(plan.chunks), 'chunk')}."
    )
    screened_out = chars[Fate.SCREENED_OUT]
    if screened_out:
        share = screened_out / (screened_out + sent + chars[Fate.REPEATED])
        yield (
            f"Screened out {counted(screened_out, 'character')}, {share:.0%} of your unread words, "
            "as unlikely to hold a fact. --all reads them."
        )
    if plan.screen_name and chars[Fate.FOREIGN]:
        yield f"Not screened: {counted(chars[Fate.FOREIGN], 'character')} in languages other than English."

    left_out: Counter[str] = Counter({str(reason): count for reason, count in plan.left_out.items()})
    left_out.update({fate: chars[fate] for fate in (Fate.REPEATED, Fate.TOO_OLD)})
    total = left_out.total()
    if total:
        share = total / (total + sent + screened_out)
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.most_common() if count)
        yield f"Left out {counted(total, 'character')} ({share:.0%}): {reasons}."
    if plan.memories:
        yield f"{counted(len(plan.memories), 'memory', 'memories')} of another assistant, for which no model is needed."
    if plan.unreadable:
        yield f"{counted(plan.unreadable, 'file')} could not be read: see the errors above."


def summary(settings: Settings, plan: Plan, outcome: Outcome, output: Output) -> Iterator[str]:
    yield from plan_summary(plan)
    meter = outcome.meter
    if meter.read:
        spent = duration((meter.read_ms + meter.write_ms) / 1000)
        yield f"The model read {counted(meter.read, 'token')} and wrote {meter.written:,}, in {spent}."
    if outcome.dropped:
        hint = "" if settings.verbose else " (--verbose shows why)"
        yield f"The checks dropped {counted(outcome.dropped, 'suggestion')}{hint}."
    unfinished = len(plan.chunks) - outcome.finished
    if unfinished:
        yield f"{_ENDINGS.get(outcome.ending, 'Ended')} with {counted(unfinished, 'chunk')} not done."

    again = "run this again for the chunks that are not done"
    if output.file and output.count:
        yield f"Wrote {counted(output.count, 'proposal')} to {output.file}"
        review = f"load and review them with `{load_command(output.file, settings)}` or on the /memory page"
        yield f"Next: {review}, then {again}." if unfinished else f"Next: {review}."
    elif unfinished:
        yield f"No file was written. Next: {again}."
    elif plan.unreadable or outcome.ending is Ending.FAULT:
        yield "No file was written. Next: put right what the errors above name, and run this again."
    elif plan.chunks:
        yield "No proposals, so no file was written. Next: add more transcripts, and run this again."
    elif plan.selection.screened_out:
        yield "Nothing new passed the screen, so no file was written. Next: add more transcripts, or give --all."
    elif plan.conversations:
        yield "Nothing new, so no file was written. Next: add more transcripts, or read these again with --force."
    else:
        folder = "transcripts/" if settings.in_compose else str(settings.inputs[0])
        yield f"Nothing new: no conversation was found. Next: put transcripts in {folder} and run this again."


def load_command(file: Path, settings: Settings) -> str:
    if settings.in_compose:
        return "docker compose run --rm memstore propose"
    inbox = Path(os.environ.get("MEMSTORE_PROPOSALS") or memdir())
    if file.match("proposals*.json") and file.parent.resolve() == inbox.resolve():
        return "memstore propose"
    return f"memstore propose {shlex.quote(str(file))}"

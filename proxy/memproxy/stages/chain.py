"""Runs one hook's stages in order. Every failure of a stage ends here, as a skipped run."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple

from memproxy.stages.catalog import Stage, log
from memproxy.stages.header import BEFORE_MODEL
from memproxy.stages.process import run_program
from memproxy.stages.protocol import ACTED_ON, BadOutput, WorkOrder, parse_output
from memstore.errors import StoreUnavailable

_WITHHELD_VARIABLE = "MEMPROXY_KEY"
_REASON_CHARS = 400
_LOGGED_CHARS = 4000
_STAGES_THAT_KEEP_TEXT = ("hotwords_store_stage.py",)

# A guard says whether the work order's text may still be kept, and holds forgets off until it is left.
Guard = Callable[[], AbstractContextManager[bool]]


class StageRun(NamedTuple):
    name: str
    hook: str
    seconds: float
    output: dict[str, Any]
    skipped: str  # the reason, or empty


@dataclass
class Outcome:
    context: str = ""
    memory: str | None = None  # None when no stage replaced it
    results: dict[str, Any] = field(default_factory=dict)
    runs: list[StageRun] = field(default_factory=list)


def no_guard() -> AbstractContextManager[bool]:
    return nullcontext(True)


def run_chain(stages: Iterable[Stage], order: WorkOrder, cancelled: Event, guard: Guard = no_guard) -> Outcome:
    """Each stage gets `order` as the stages before it have left it."""
    outcome = Outcome(results=order.results)
    for stage in stages:
        if cancelled.is_set():
            break
        run = _run_guarded(stage, order, cancelled, guard)
        outcome.runs.append(run)
        if run.skipped:
            continue
        order.results[stage.name] = {key: value for key, value in run.output.items() if key not in ACTED_ON}
        if order.hook == BEFORE_MODEL:
            context = (run.output.get("context") or "").strip()
            outcome.context = f"{outcome.context}\n{context}".strip()
            if run.output.get("memory") is not None:
                outcome.memory = order.memory = run.output["memory"]
    return outcome


def skip(stage: Stage, reason: str, seconds: float = 0, *, printed: str = "") -> StageRun:
    """The reason goes to the console. What the stage `printed` may be the operator's text, and does not."""
    if not printed:
        log.info("stage %s: SKIPPED after %.2f s: %s", stage.name, seconds, reason)
        return StageRun(stage.name, stage.hook, seconds, {}, reason)
    log.info("stage %s: SKIPPED after %.2f s: %s (`memstore log` has what it printed)", stage.name, seconds, reason)
    log.debug("stage %s: %s: %s", stage.name, reason, printed)
    return StageRun(stage.name, stage.hook, seconds, {}, f"{reason}: {printed}")


def _run_guarded(stage: Stage, order: WorkOrder, cancelled: Event, guard: Guard) -> StageRun:
    try:
        with guard() as allowed:
            if not allowed:
                return skip(stage, "an entry that this reply may repeat has since been forgotten")
            if stage.name in _STAGES_THAT_KEEP_TEXT:
                return _run_stage(stage, order, cancelled)
    except (StoreUnavailable, OSError) as error:
        return skip(stage, str(error))
    # A forget does not wait for the operator's own stages: they may take minutes, and it cannot clean up after them.
    return _run_stage(stage, order, cancelled)


def _run_stage(stage: Stage, order: WorkOrder, cancelled: Event) -> StageRun:
    interpreter = order.settings.stage_python if stage.path.suffix == ".py" else "sh"
    environment = {name: value for name, value in os.environ.items() if name != _WITHHELD_VARIABLE}
    started = time.monotonic()
    finished = run_program(
        [interpreter, str(stage.path)],
        order.encode(),
        environment=environment,
        timeout=stage.timeout,
        cancelled=cancelled,
    )
    seconds = time.monotonic() - started

    remarks = finished.stderr.decode(errors="replace").strip()[-_LOGGED_CHARS:].splitlines()
    cause = ""
    if finished.failure and remarks:
        cause = remarks.pop().strip()[:_REASON_CHARS]  # where a traceback or `sys.exit("...")` names it
    for remark in remarks:
        log.debug("stage %s says: %s", stage.name, remark)
    if finished.failure:
        return skip(stage, finished.failure, seconds, printed=cause)
    try:
        output = parse_output(finished.stdout)
    except BadOutput as error:
        return skip(stage, str(error), seconds, printed=error.excerpt)
    shown = json.dumps(output, ensure_ascii=False)[:_LOGGED_CHARS].encode(errors="backslashreplace").decode()
    log.debug("stage %s: done in %.2f s: %s", stage.name, seconds, shown)
    return StageRun(stage.name, stage.hook, seconds, output, "")

"""Runs one hook's stages in order. Every failure of a stage ends here, as a skipped run."""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple

from memproxy.stages.catalog import Stage, log
from memproxy.stages.header import BEFORE_MODEL
from memproxy.stages.process import run_program
from memproxy.stages.protocol import ACTED_ON, BadOutput, WorkOrder, parse_output

_WITHHELD_VARIABLE = "MEMPROXY_KEY"
_REASON_CHARS = 400
_LOGGED_CHARS = 4000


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


def run_chain(stages: Iterable[Stage], order: WorkOrder, cancelled: Event) -> Outcome:
    """Each stage gets `order` as the stages before it have left it."""
    outcome = Outcome(results=order.results)
    for stage in stages:
        if cancelled.is_set():
            break
        run = _run_stage(stage, order, cancelled)
        outcome.runs.append(run)
        if run.skipped:
            continue
        order.results[stage.name] = {key: value for key, value in run.output.items() if key not in ACTED_ON}
        if order.hook == BEFORE_MODEL:
            outcome.context = f"{outcome.context}\n{(run.output.get('context') or '').strip()}".strip()
            if run.output.get("memory") is not None:
                outcome.memory = order.memory = run.output["memory"]
    return outcome


def skip(stage: Stage, reason: str, seconds: float = 0) -> StageRun:
    log.info("stage %s: SKIPPED after %.2f s: %s", stage.name, seconds, reason)
    return StageRun(stage.name, stage.hook, seconds, {}, reason)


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
    # The last line is where a traceback or `sys.exit("...")` names the cause.
    cause = f": {remarks.pop().strip()[:_REASON_CHARS]}" if finished.failure and remarks else ""
    for remark in remarks:
        log.debug("stage %s says: %s", stage.name, remark)
    if finished.failure:
        return skip(stage, finished.failure + cause, seconds)
    try:
        output = parse_output(finished.stdout)
    except BadOutput as error:
        return skip(stage, str(error), seconds)
    shown = json.dumps(output, ensure_ascii=False)[:_LOGGED_CHARS].encode(errors="backslashreplace").decode()
    log.debug("stage %s: done in %.2f s: %s", stage.name, seconds, shown)
    return StageRun(stage.name, stage.hook, seconds, output, "")

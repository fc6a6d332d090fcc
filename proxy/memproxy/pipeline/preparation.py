"""Works out what a chat should be told: the standing entries, recall, then the before-model stages."""

from collections.abc import Iterator
from typing import NamedTuple

from memcommon.profiles import Place
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import Memory, MemoryState
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.plan import Findings, Plan, as_facts, as_text, plans_by_size
from memproxy.stages.runner import StageRunner

STAGE_ATTEMPTS = 3


class Prepared(NamedTuple):
    plans: Iterator[Plan]  # largest first
    made_from: MemoryState


async def prepare(
    chat: Chat, visit: ChatRecord, place: Place, snapshot: MemoryState, memory: Memory, stages: StageRunner
) -> Prepared:
    if chat.kind is Kind.TITLE or (chat.kind is Kind.PRE_ENCODE and place == "user"):
        # With `user`, a history that is encoded for the next request must be as that one will send it: bare.
        return Prepared(iter([Plan()]), snapshot)
    earlier, covers_question = memory.conversations.find(chat)
    if earlier and covers_question:
        findings = earlier.findings
    else:
        findings, snapshot = await _current_findings(chat, visit, snapshot, memory, stages)
        earlier, _ = memory.conversations.find(chat)
    return Prepared(plans_by_size(place, earlier, chat.question_at, snapshot.standing, findings), snapshot)


def memory_text(snapshot: MemoryState, findings: Findings) -> str:
    """The `memory` of a work order."""
    if findings.memory is not None:
        return findings.memory
    return as_text(as_facts(snapshot.standing, "standing") + as_facts(findings.recalled, "recalled"))


async def _current_findings(
    chat: Chat, visit: ChatRecord, snapshot: MemoryState, memory: Memory, stages: StageRunner
) -> tuple[Findings, MemoryState]:
    """Stages can take minutes. If something is forgotten meanwhile, what they made may hold it, and they run again."""
    for _ in range(STAGE_ATTEMPTS):
        findings = Findings(await memory.recall(chat, snapshot))
        if chat.kind is Kind.QUESTION:
            findings = await _with_stages(chat, visit, findings, memory_text(snapshot, findings), stages)
        if not visit.stages and not memory.can_recall(snapshot):
            return findings, snapshot  # no time has passed
        began_with, snapshot = snapshot, await memory.current()
        if snapshot.revision.epoch == began_with.revision.epoch:
            return findings, snapshot
    return Findings(), snapshot


async def _with_stages(chat: Chat, visit: ChatRecord, findings: Findings, given: str, stages: StageRunner) -> Findings:
    outcome = await stages.before_model(chat.question, chat.messages, given)
    visit.note_stages(outcome.runs)
    replacement = None if outcome.memory == given else outcome.memory
    return findings._replace(context=outcome.context, memory=replacement, results=outcome.results)

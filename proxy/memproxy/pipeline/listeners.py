"""What happens after a reply. Each of these listens for the pipeline's answers, and none keeps the client waiting."""

import asyncio
from functools import partial

from memproxy.memory.conversations import Conversations
from memproxy.memory.recorder import Recorder
from memproxy.memory.view import Memory
from memproxy.pipeline.turn import Answer
from memproxy.prompt.plan import memory_text
from memproxy.slot.slot import Slot
from memproxy.stages.header import AFTER_REPLY
from memproxy.stages.runner import StageRunner
from memstore.copies import Copies


class KeepConversation:
    """Keeps the history, so that the model can read ahead for the next question."""

    def __init__(self, conversations: Conversations, memory: Memory, slot: Slot) -> None:
        self._conversations = conversations
        self._memory = memory
        self._slot = slot
        self._checks: set[asyncio.Task[None]] = set()

    def __call__(self, answer: Answer) -> None:
        turn = answer.turn
        assert turn.conversation
        self._conversations.finish(turn.conversation, answer.chat, turn.state.revision)
        self._slot.wake()
        if turn.plan.entries:
            check = asyncio.create_task(self._bury_if_told_the_forgotten(answer))
            self._checks.add(check)
            check.add_done_callback(self._checks.discard)

    async def _bury_if_told_the_forgotten(self, answer: Answer) -> None:
        """A forget that ran while the model wrote could not look at this reply."""
        if await self._memory.were_forgotten(answer.turn.plan.entries, answer.turn.state):
            self._conversations.bury(answer.chat)


def record_transcript(recorder: Recorder, answer: Answer) -> None:
    turn = answer.turn
    if answer.reply.complete and turn.request.may_be_recorded and not turn.chat.is_private:
        recorder.record(answer.chat.messages, turn.state.revision)


def run_after_reply_stages(stages: StageRunner, copies: Copies, answer: Answer) -> None:
    turn = answer.turn
    if not answer.reply.complete or turn.chat.is_private or not stages.has_any(AFTER_REPLY):
        return
    findings = turn.plan.findings
    work = stages.after_reply(
        turn.chat.question,
        turn.chat.plain_messages,
        memory_text(turn.state.standing, findings),
        answer.chat.messages[-1]["content"],
        findings.results or {},
        report=turn.record.note_stages,
        # A stage that stores the reply would bring back what has been forgotten since.
        guard=partial(copies.unless_forgotten_since, turn.state.revision),
    )
    if work:
        turn.request.exchange.reservation.hold_until(work)

"""Finds what a question should be sent with: recalled entries, then what the before-model stages add."""

from memproxy.memory.conversations import Conversations
from memproxy.memory.view import Memory
from memproxy.pipeline.turn import Turn
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.plan import Findings, memory_text
from memproxy.stages.header import BEFORE_MODEL
from memproxy.stages.runner import StageRunner


class Finder:
    def __init__(self, memory: Memory, conversations: Conversations, stages: StageRunner) -> None:
        self._memory = memory
        self._conversations = conversations
        self._stages = stages

    async def find(self, turn: Turn) -> None:
        chat = turn.chat
        if chat.is_private:
            return
        earlier = self._found_earlier(chat)
        if earlier and any(earlier):  # a restart keeps no findings, and recall then finds the same again
            turn.findings = earlier
            return
        turn.findings = Findings(await self._memory.recall(chat, turn.state))
        if chat.kind is Kind.QUESTION and self._stages.has_any(BEFORE_MODEL):
            await self._run_stages(turn)

    def _found_earlier(self, chat: Chat) -> Findings | None:
        """A tool's result or Continue is sent with what its question was."""
        conversation, shared, _ = self._conversations.find(chat)
        if conversation and conversation.plan and conversation.question_at == chat.question_at < shared:
            return conversation.plan.findings
        return None

    async def _run_stages(self, turn: Turn) -> None:
        given = memory_text(turn.state.standing, turn.findings)
        outcome = await self._stages.before_model(turn.chat.question, turn.chat.plain_messages, given)
        turn.record.note_stages(outcome.runs)
        replacement = None if outcome.memory == given else outcome.memory
        turn.findings = Findings(turn.findings.recalled, outcome.context, replacement, outcome.results)

"""Works out the tokens of a chat: of one that has arrived, and of one that is still to come."""

import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from memcommon.profiles import Place
from memproxy.memory.conversation import Conversation, contents_of
from memproxy.memory.conversations import Conversations
from memproxy.memory.view import Memory, MemoryState
from memproxy.prompt.chat import Chat
from memproxy.prompt.context_limit import leaves_room_to_reply, plans_by_size
from memproxy.prompt.messages import whole_text, wrapped
from memproxy.prompt.placement import placed
from memproxy.prompt.plan import Findings, Plan
from memproxy.prompt.think_block import with_think_blocks
from memproxy.slot.prompt import Prompt
from memproxy.slot.server import Server, Tokens

_MARKER = secrets.token_hex(8)  # stands where the text that is not yet known will begin


class Fitted(NamedTuple):
    plan: Plan
    chat: Chat  # with the plan written in
    tokens: Tokens  # empty if they cannot be known
    shrunk: bool


class Forecaster:
    def __init__(self, place: Place, server: Server, memory: Memory, conversations: Conversations) -> None:
        self._place = place
        self._server = server
        self._memory = memory
        self._conversations = conversations

    def plans(self, chat: Chat, state: MemoryState, findings: Findings) -> Iterator[Plan]:
        """Yield what the chat could be told, the most first."""
        if chat.is_private:
            return iter([Plan()])
        earlier = self._conversations.earlier_plan(chat, state.standing)
        return plans_by_size(self._place, earlier, chat.question_at, state.standing, findings)

    async def fit(self, chat: Chat, plans: Iterator[Plan]) -> Fitted | None:
        """Take plans until one leaves room for the reply, or else the last. Return None if there was none left."""
        fitted = None
        for plan in plans:
            filled = self._placed(chat, plan)
            fitted = Fitted(plan, filled, await self._server.tokens_of(filled), shrunk=fitted is not None)
            if not fitted.tokens or leaves_room_to_reply(len(fitted.tokens), self._server.run.context):
                break
        return fitted

    async def next_request(self, conversation: Conversation, state: MemoryState, *, with_news: bool = True) -> Prompt:
        """Return the conversation's next prompt, up to its question. `with_news` adds the entries approved since."""
        assert conversation.history
        chat = conversation.history.with_question(_MARKER)
        plan = conversation.plan
        plans = self.plans(chat, state, _expected_findings(plan))
        if plan and not with_news and self._place == "system":
            plans = iter([plan.up_to(chat.question_at)])
        fitted = await self.fit(chat, plans)
        assert fitted
        self._conversations.settle_plan(conversation, fitted.plan.up_to(chat.question_at), state.revision)
        tokens = await self._up_to_marker(fitted.chat)
        return as_prompt(tokens, conversation, conversation.history, fitted.plan, state)

    async def draft(self, chat: Chat, state: MemoryState, *, is_settled: bool) -> Prompt:
        """Return as much of a draft's prompt as more typing is unlikely to change. The chat ends with the draft."""
        findings = Findings()
        if is_settled and not chat.is_private:
            findings = Findings(await self._memory.recall(chat, state))
        fitted = await self.fit(chat, self.plans(chat, state, findings))
        assert fitted
        before = await self._up_to_marker(self._placed(_with_draft(chat, _MARKER), fitted.plan))
        if is_settled:
            tokens = fitted.tokens[:-1]  # the server reads the last token in any case
        else:
            marked = wrapped(chat.messages[-1], "", _MARKER)["content"]
            tokens = await self._up_to_marker(self._placed(_with_draft(chat, marked), fitted.plan))
            tokens = tokens[: max(len(tokens) - 1, len(before))]  # the last word may still grow
        if len(tokens) >= self._server.run.context:
            tokens = before
        history = chat.with_messages(chat.messages[:-1])
        prompt = as_prompt(tokens, self._owner_of(chat), history, fitted.plan, state)
        return prompt._replace(storable=min(prompt.storable, len(before)), draft=whole_text(chat.messages[-1]))

    def _placed(self, chat: Chat, plan: Plan) -> Chat:
        return placed(with_think_blocks(chat, self._server.think_block), plan, self._place)

    def _owner_of(self, chat: Chat) -> Conversation:
        conversation, _, continues = self._conversations.find(chat)
        if conversation and continues and conversation.is_private == chat.is_private:
            return conversation
        opening = self._conversations.opening_of(chat)
        if opening and len(chat.questions_at) == 1 and not chat.is_private:
            return opening
        return Conversation("draft", may_be_stored=False)

    async def _up_to_marker(self, chat: Chat) -> Tokens:
        """Return no tokens for a prompt that is past the context."""
        prompt = await self._server.prompt_for(chat)
        # A last space belongs to the token of the next word.
        tokens = await self._server.tokenize(prompt.rpartition(_MARKER)[0].rstrip(" "))
        if len(tokens) >= self._server.run.context:
            return []
        return tokens


def as_prompt(tokens: Tokens, conversation: Conversation, chat: Chat, plan: Plan, state: MemoryState) -> Prompt:
    return Prompt(
        tokens,
        conversation.name,
        state.revision,
        contents_of(chat, plan),
        storable=len(tokens) if conversation.may_be_stored and not chat.is_private else 0,
        has_history=any(message["role"] == "assistant" for message in chat.messages),
    )


def _expected_findings(plan: Plan | None) -> Findings:
    """A stage that replaced the memory last time will most likely do the same again."""
    if plan and plan.findings.memory is not None:
        return plan.findings._replace(context="")
    return Findings()


def _with_draft(chat: Chat, content: Any) -> Chat:
    return chat.with_messages(chat.messages[:-1]).with_question(content)

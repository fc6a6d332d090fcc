"""What was added to each conversation, since clients send their history back without it."""

from collections import OrderedDict
from collections.abc import Iterable

from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.plan import Plan
from memstore.entries import Entry

MAX_PLANS = 2_000
MAX_CHARS = 32_000_000  # counted for each plan in full, though a conversation's plans share most of their text


class Conversations:
    """Plans, by the messages that they were made for. Losing one costs time and nothing else."""

    def __init__(self) -> None:
        self._plans: OrderedDict[int, tuple[Plan, int]] = OrderedDict()
        self._chars = 0

    def keep(self, chat: Chat, plan: Plan, *, through: int) -> None:
        key = chat.prefixes[through]
        self._drop(key)
        chars = sum(len(fact.line) for fact in plan.facts) + sum(len(note.context) for note in plan.notes)
        chars += len(str(plan.findings.results))
        self._plans[key] = plan, chars
        self._chars += chars
        while len(self._plans) > MAX_PLANS or self._chars > MAX_CHARS:
            self._drop(next(iter(self._plans)))

    def find(self, chat: Chat) -> tuple[Plan | None, bool]:
        """The plan of the longest known start of the chat, and whether it covers the latest question."""
        # A question that was asked before, in this chat or in one with the same words, is still a fresh one.
        known = chat.question_at if chat.kind is Kind.QUESTION else len(chat.messages)
        for at in reversed(range(known)):
            if (key := chat.prefixes[at]) in self._plans:
                self._plans.move_to_end(key)
                return self._plans[key][0], at >= chat.question_at
        return None, False

    def entry_ids(self) -> set[int]:
        return {entry.id for plan, _ in self._plans.values() for entry in plan.entries}

    def keep_only(self, live: Iterable[Entry]) -> None:
        """Drop each plan that holds other text than these entries'. A stage's text may derive from anything."""
        texts = {entry.id: entry.text for entry in live}
        for key, (plan, chars) in list(self._plans.items()):
            if plan.has_stage_text or any(texts.get(entry.id) != entry.text for entry in plan.entries):
                self._drop(key)
            else:
                self._plans[key] = plan._replace(findings=plan.findings._replace(results=None)), chars

    def _drop(self, key: int) -> None:
        if key in self._plans:
            self._chars -= self._plans.pop(key)[1]

"""What the proxy keeps of one conversation, and the form that this takes on disk."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from memproxy.prompt.chat import Chat
from memproxy.prompt.plan import Fact, Findings, Note, Plan
from memstore.copies.snapshots import Contents
from memstore.entries import Entry

_MARK_CHARS = 8  # enough to tell chats apart, and too few to confirm a guess at their words


@dataclass(eq=False)
class Conversation:
    """An opening, which has no question yet, is a conversation too."""

    name: str
    keys: list[str] = field(default_factory=list)  # of its messages, as far as they are known
    question_at: int = -1
    history: Chat | None = None  # what its next request will begin with, if that can be foreseen
    plan: Plan | None = None  # what was added to it, which clients do not send back
    may_be_stored: bool = True
    is_private: bool = False  # then it is kept only until another chat is sent
    used_at: float = field(default_factory=time.time)

    @property
    def is_opening(self) -> bool:
        return self.question_at < 0

    def follow(self, chat: Chat) -> None:
        self.keys = chat.keys
        self.question_at = chat.question_at if chat.questions_at else -1


def mark_of(chat: Chat) -> str:
    """Return what tells this chat from others for its whole life: a hash up to its first reply."""
    for key, message in zip(chat.keys, chat.messages, strict=True):
        if message["role"] == "assistant":
            return key[:_MARK_CHARS]
    return ""


def contents_of(chat: Chat | None, plan: Plan | None) -> Contents:
    """Say what a file that is made from the chat and the plan holds."""
    contents = Contents()
    if chat:
        contents = Contents(texts=chat.texts, mark=mark_of(chat))
    if plan:
        entry_ids = [entry.id for entry in plan.entries]
        contents = contents._replace(entry_ids=entry_ids, has_stage_text=plan.has_stage_text)
    return contents


def plan_to_json(plan: Plan) -> dict[str, Any]:
    notes = [[note.at, _facts_to_json(note.before), _facts_to_json(note.after), note.context] for note in plan.notes]
    return {"block": _facts_to_json(plan.block), "notes": notes, "stage_memory": plan.findings.memory}


def plan_from_json(fields: dict[str, Any], entries: Mapping[int, Entry]) -> Plan:
    """Raise a LookupError if the plan names an entry that is not among those given."""
    notes = tuple(
        Note(at, _facts_from_json(before, entries), _facts_from_json(after, entries), context)
        for at, before, after, context in fields["notes"]
    )
    return Plan(_facts_from_json(fields["block"], entries), notes, Findings(memory=fields["stage_memory"]))


def _facts_to_json(facts: tuple[Fact, ...]) -> list[list[Any]]:
    return [[fact.line, fact.reason, fact.entry and [fact.entry.id, fact.entry.text]] for fact in facts]


def _facts_from_json(rows: list[list[Any]], entries: Mapping[int, Entry]) -> tuple[Fact, ...]:
    facts = []
    for line, reason, source in rows:
        entry = None
        if source:
            # With the text that was sent, so that an edit since then shows.
            entry = entries[source[0]]._replace(text=source[1])
        facts.append(Fact(line, reason, entry))
    return tuple(facts)

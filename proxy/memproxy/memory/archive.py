"""Keeps conversations in the snapshots folder, so that they outlive a restart. All of it blocks."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from memproxy.memory.conversation import Conversation, contents_of, plan_from_json, plan_to_json
from memproxy.memory.folder import Folder
from memproxy.prompt.chat import Chat
from memproxy.prompt.plan import Plan, without_retracted
from memstore.store import Revision, Store

_PLAN = ".plan"


class Archive:
    def __init__(self, folder: Folder, store: Store, prefix: str) -> None:
        self._folder = folder
        self._store = store
        self._prefix = prefix

    def write(self, conversation: Conversation, revision: Revision) -> None:
        """The plan has a file of its own, so that a forget can take it and leave the history to be read again."""
        history = conversation.history
        if history is None or not conversation.may_be_stored:
            return
        fields = {"history": history.body, "used_at": conversation.used_at}
        if not self._folder.write(conversation.name, fields, contents_of(history, None), revision):
            return
        plan = conversation.plan
        if plan:
            fields = {"plan": plan_to_json(plan), "epoch": revision.epoch}
            self._folder.write(conversation.name + _PLAN, fields, contents_of(None, plan), revision)

    def read(self, revision: Revision) -> list[Conversation]:
        documents = dict(self._folder.read(f"{self._prefix}-*"))
        conversations = []
        for name, document in documents.items():
            with suppress(LookupError, TypeError, AttributeError):
                history = Chat(document["history"])
                conversation = Conversation(name, history=history, used_at=float(document["used_at"]))
                conversation.follow(history)
                conversation.plan = self._plan_in(documents.get(name + _PLAN), revision)
                conversations.append(conversation)
        return conversations

    def without_retracted(self, plans: Iterable[Plan]) -> list[Plan | None]:
        plans = list(plans)
        ids = {entry.id for plan in plans for entry in (*plan.entries, *plan.findings.recalled)}
        live = {(entry.id, entry.text) for entry in self._store.get_many(ids) if entry.live}
        return [without_retracted(plan, live) for plan in plans]

    def _plan_in(self, document: dict[str, Any] | None, revision: Revision) -> Plan | None:
        if document is None:
            return None
        try:
            entries = self._store.get_many(document["contents"]["entry_ids"])
            plan = plan_from_json(document["plan"], {entry.id: entry for entry in entries})
        except (LookupError, TypeError, ValueError):
            return None
        as_stored = {(entry.id, entry.text) for entry in entries if entry.live}
        is_intact = all((entry.id, entry.text) in as_stored for entry in plan.entries)
        if is_intact and tuple(document["epoch"]) == revision.epoch:
            return plan
        return without_retracted(plan, as_stored)

"""Knows each conversation again by its messages, with what was added to it. Losing one costs time and nothing else."""

import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from memproxy.memory.archive import Archive
from memproxy.memory.conversation import Conversation, mark_of
from memproxy.memory.folder import Folder
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.plan import Plan, can_open_a_chat
from memproxy.prompt.prefixes import shared_length
from memstore.entries import Entry
from memstore.store import Revision, Store

MAX_CONVERSATIONS = 200
MAX_OPENINGS = 3  # the page, a terminal and one more front end
MAX_HISTORY_CHARS = 500_000
MAX_CHARS = 16_000_000


class Match(NamedTuple):
    conversation: Conversation | None = None
    shared: int = 0  # messages
    continues: bool = False  # rather than branching off it


class Conversations:
    def __init__(self, folder: Folder, store: Store, profile: str) -> None:
        self._folder = folder
        self.spare_name = f"{profile}-last-question"  # for a snapshot that belongs to no conversation
        self._prefix = profile
        self._archive = Archive(folder, store, profile)
        self._revision = store.revision()
        self._known = self._archive.read(self._revision)
        self.in_progress = next(iter(self.chats), None)
        self._have_an_opening()

    @property
    def chats(self) -> list[Conversation]:
        """The conversations that have a question, the last used first."""
        return _newest_first([known for known in self._known if not known.is_opening])

    @property
    def openings(self) -> list[Conversation]:
        return _newest_first([known for known in self._known if known.is_opening])

    def find(self, chat: Chat) -> Match:
        """Find the conversation that has the longest start in common with the chat."""
        # A question that was asked before, in this chat or in one with the same words, is still a fresh one.
        end = chat.question_at if chat.kind is Kind.QUESTION else len(chat.messages)
        keys = chat.keys[:end]
        first = chat.questions_at[0]
        best = Match()
        for known in self.chats:
            if first < min(end, len(known.keys)) and known.keys[first] == keys[first]:
                shared = shared_length(known.keys, keys)
                if shared > best.shared:
                    # Regenerating or editing its last question goes on with a conversation.
                    continues = shared == len(known.keys) or shared >= max(known.question_at, first + 2)
                    best = Match(known, shared, continues)
        return best

    def earlier_plan(self, chat: Chat, standing: Sequence[Entry]) -> Plan | None:
        """Return the plan that the model has read the start of this chat with."""
        conversation, shared, _ = self.find(chat)
        if conversation and conversation.plan:
            return conversation.plan.up_to(shared)
        opening = self.opening_of(chat)
        if opening and opening.plan and can_open_a_chat(opening.plan, standing):
            return opening.plan
        return None

    def opening_of(self, chat: Chat) -> Conversation | None:
        name = self._opening_name(chat.opening())
        return next((known for known in self._known if known.name == name), None)

    def note_opening(self, chat: Chat, revision: Revision) -> None:
        """Learn how this client begins a chat, with its tools and its system message."""
        if chat.is_private or not self._is_current(revision):
            return
        opening = self.opening_of(chat)
        if opening is None:
            history = chat.opening()
            if history.has_media or _size(history) > MAX_HISTORY_CHARS:
                return
            opening = Conversation(self._opening_name(history), history=history)
            self._known.append(opening)
        opening.used_at = time.time()
        self._store(opening, revision)

    def begin(self, chat: Chat, plan: Plan, revision: Revision, begun: Conversation | None = None) -> Conversation:
        """Note what a chat is being sent, or is sent again as `begun`. Nothing can be foreseen until it is answered."""
        if not self._is_current(revision):
            return Conversation("", may_be_stored=False)  # its plan may hold what has just been retracted
        conversation = begun or self._continued_by(chat)
        conversation.follow(chat)
        conversation.history = None
        conversation.plan = plan
        conversation.used_at = time.time()
        self._make_current(conversation, is_private=chat.is_private)
        return conversation

    def finish(self, conversation: Conversation, answered: Chat, revision: Revision) -> None:
        """Note the reply, unless something that it may repeat was forgotten while the model wrote."""
        if revision.last_forget != self._revision.last_forget:
            return
        conversation.follow(answered)
        if not answered.has_media and answered.length <= MAX_HISTORY_CHARS:
            history = answered.as_history()
            if _size(history) <= MAX_HISTORY_CHARS:
                conversation.history = history
        self._store(conversation, revision)

    def bury(self, chat: Chat) -> None:
        """Keep nothing more of this chat on disk, since it may repeat what has been forgotten."""
        self._folder.later(partial(self._folder.bury, mark_of(chat)))

    def settle_plan(self, conversation: Conversation, plan: Plan, revision: Revision) -> None:
        """Fix the plan with which the model is reading a conversation ahead, so that its next request gets the same."""
        old = conversation.plan
        if self._is_current(revision) and (old is None or (old.block, old.notes) != (plan.block, plan.notes)):
            # Continue is sent with what its question was.
            conversation.plan = plan._replace(findings=old.findings) if old else plan
            self._store(conversation, revision)

    async def retract(self, revision: Revision) -> None:
        """Drop all text that is no longer live. After a forget, only what it left on disk may stay."""
        was_forgotten = revision.last_forget != self._revision.last_forget
        self._revision = revision
        plans = {known.name: known.plan for known in self._known if known.plan}
        for known in self._known:
            known.plan = None
        if was_forgotten:
            await self.reload()
        pruned = await self._folder.in_turn(partial(self._archive.without_retracted, plans.values()))
        by_name = dict(zip(plans, pruned, strict=True))
        for known in self._known:
            known.plan = by_name.get(known.name)
            if known.plan and was_forgotten:
                self._store(known, revision)

    async def reload(self) -> None:
        """Keep only what is on disk."""
        current = self.in_progress and self.in_progress.name
        self.drop_all()
        self._known = await self._folder.in_turn(partial(self._archive.read, self._revision))
        self.in_progress = next((known for known in self._known if known.name == current), None)
        self._have_an_opening()

    def drop_expired(self, max_seconds: float) -> None:
        for known in self.chats:
            if known.used_at < time.time() - max_seconds:
                self._drop(known)

    def drop_all(self) -> None:
        self._known = []
        self.in_progress = None

    def _continued_by(self, chat: Chat) -> Conversation:
        conversation, _, continues = self.find(chat)
        may_be_stored = not chat.is_private and not self._folder.is_buried(mark_of(chat))
        if conversation and continues and conversation.may_be_stored == may_be_stored:
            return conversation
        return Conversation(f"{self._prefix}-{secrets.token_hex(6)}", may_be_stored=may_be_stored)

    def _have_an_opening(self) -> None:
        """Expect a client with no tools and no system message, until one shows its own."""
        if not self.openings:
            plain = Chat({"messages": []})
            self._known.append(Conversation(self._opening_name(plain), history=plain, used_at=0))

    def _make_current(self, conversation: Conversation, *, is_private: bool) -> None:
        if self.in_progress and self.in_progress.is_private and self.in_progress in self._known:
            self._known.remove(self.in_progress)
        conversation.is_private = is_private
        self.in_progress = conversation
        if conversation not in self._known:
            self._known.append(conversation)

    def _store(self, conversation: Conversation, revision: Revision) -> None:
        if not self._folder.is_behind:  # as under a flood of requests, which would pile up in memory
            self._folder.later(partial(self._archive.write, replace(conversation), revision))
        chars = 0
        for count, known in enumerate(self.chats, 1):
            chars += known.history.length if known.history else 0
            if count > MAX_CONVERSATIONS or chars > MAX_CHARS:
                self._drop(known)
        for opening in self.openings[MAX_OPENINGS:]:
            self._drop(opening)

    def _drop(self, conversation: Conversation) -> None:
        self._known.remove(conversation)
        if conversation is self.in_progress:
            self.in_progress = None
        self._folder.later(partial(self._folder.remove, conversation.name))

    def _is_current(self, revision: Revision) -> bool:
        return revision.epoch == self._revision.epoch

    def _opening_name(self, opening: Chat) -> str:
        digest = hashlib.blake2b(json.dumps(opening.body).encode(), digest_size=6)
        return f"{self._prefix}-opening-{digest.hexdigest()}"


def _newest_first(conversations: list[Conversation]) -> list[Conversation]:
    return sorted(conversations, key=lambda conversation: conversation.used_at, reverse=True)


def _size(history: Chat) -> int:
    return len(json.dumps(history.body, ensure_ascii=False))

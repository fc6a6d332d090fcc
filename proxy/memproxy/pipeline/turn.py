"""One chat's way to the model and back, as the pipeline's steps and listeners see it."""

from dataclasses import dataclass, field

from memproxy.dialects.reply import Reply
from memproxy.memory.conversation import Conversation
from memproxy.memory.recent import ChatRecord
from memproxy.memory.view import MemoryState
from memproxy.pipeline.request import Request
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.plan import Findings, Plan


@dataclass
class Turn:
    request: Request
    chat: Chat  # as the model will get it, but for our additions
    record: ChatRecord
    state: MemoryState  # what the memory was when the additions were chosen
    findings: Findings = field(default_factory=Findings)
    plan: Plan = field(default_factory=Plan)
    conversation: Conversation | None = None  # None for a pre-encode, which is no part of one

    @property
    def is_spoken(self) -> bool:
        return self.chat.kind is not Kind.PRE_ENCODE


@dataclass(frozen=True)
class Answer:
    """A reply that has words and calls no tool. It may have been stopped halfway."""

    turn: Turn
    reply: Reply
    chat: Chat  # ends with the reply

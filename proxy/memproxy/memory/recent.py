"""What happened to the last few chats, for the memory page. It lives in memory only."""

import hmac
import secrets
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memcommon.client import Timings
from memproxy.prompt.chat import Chat
from memproxy.prompt.history import for_the_model
from memproxy.prompt.messages import Message
from memproxy.prompt.plan import Plan, Reason
from memproxy.stages.runner import StageRun

MAX_RECORDS = 50
MAX_QUESTION_CHARS = 2_000
IN_PROGRESS = "in progress"

_SALT = secrets.token_bytes(16)  # so that a key confirms no guess at a chat's words


@dataclass
class ChatRecord:
    """One chat request. It names entries by id, so that their text can only come from the store as it is now."""

    kind: str  # a chat's Kind, "background", or a command's verb
    question: str = ""
    key: str = ""
    is_private: bool = False
    tools_dropped: list[str] = field(default_factory=list)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    entries: dict[int, Reason] = field(default_factory=dict)
    memory_replaced: bool = False  # by a stage
    shrunk: bool = False  # to fit the context
    stages: list[StageRun] = field(default_factory=list)
    timings: Timings | None = None
    wait_cause: str = ""  # why the model had much to read, in words that quote nothing
    outcome: str = IN_PROGRESS
    wiped: bool = False  # its free text is gone

    @classmethod
    def of(cls, chat: Chat, tools_dropped: list[str]) -> "ChatRecord":
        question = "" if chat.is_private else chat.question[:MAX_QUESTION_CHARS]
        return cls(chat.kind, question, _key_of(chat), chat.is_private, tools_dropped)

    def note_plan(self, plan: Plan) -> None:
        self.entries = {fact.entry.id: fact.reason for fact in plan.facts if fact.entry}
        self.memory_replaced = plan.findings.memory is not None

    def note_stages(self, runs: list[StageRun]) -> None:
        self.stages += runs
        if self.wiped:
            self.wipe()

    def wipe(self) -> None:
        self.wiped = True
        self.question = ""
        self.stages = [run._replace(output={}, skipped=run.skipped and "skipped") for run in self.stages]


class RecentChats:
    def __init__(self) -> None:
        self.records: deque[ChatRecord] = deque(maxlen=MAX_RECORDS)  # newest first

    def add(self, record: ChatRecord) -> ChatRecord:
        self.records.appendleft(record)
        return record

    def wipe(self) -> None:
        """Any question or stage may have repeated what was forgotten, and that text is gone, so none can be checked."""
        for record in self.records:
            record.wipe()


def chat_key(messages: list[Message]) -> str:
    """Return the `key` of the records of the last question among the messages, as a client holds them."""
    chat = Chat({"messages": messages})
    if not chat.questions_at:
        return ""
    return _key_of(for_the_model(chat))


def _key_of(chat: Chat) -> str:
    return hmac.digest(_SALT, chat.keys[chat.question_at].encode(), "sha256")[:8].hex()

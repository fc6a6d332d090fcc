"""What happened to the last few chats, for the memory page. It lives in memory only."""

from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memcommon.client import Timings
from memproxy.prompt.plan import Plan, Reason
from memproxy.stages.runner import StageRun

MAX_VISITS = 50
MAX_QUESTION_CHARS = 2_000


@dataclass
class ChatRecord:
    """One chat request. It names entries by id, so that their text can only come from the store as it is now."""

    kind: str  # a request.Kind, "remember" or "forget"
    question: str = ""
    tools_dropped: list[str] = field(default_factory=list)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    entries: dict[int, Reason] = field(default_factory=dict)
    memory_replaced: bool = False  # by a stage
    shrunk: bool = False  # to fit the context
    stages: list[StageRun] = field(default_factory=list)
    timings: Timings | None = None
    outcome: str = "in progress"
    wiped: bool = False  # its free text is gone

    def __post_init__(self) -> None:
        self.question = self.question[:MAX_QUESTION_CHARS]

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


class Activity:
    def __init__(self) -> None:
        self.visits: deque[ChatRecord] = deque(maxlen=MAX_VISITS)  # newest first

    def add(self, visit: ChatRecord) -> ChatRecord:
        self.visits.appendleft(visit)
        return visit

    def wipe(self) -> None:
        """Any question or stage may have repeated what was forgotten, and that text is gone, so none can be checked."""
        for visit in self.visits:
            visit.wipe()

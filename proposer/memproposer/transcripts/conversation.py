"""What every transcript format is read into."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum


class LeftOut(StrEnum):
    """Why text does not go to the model, as the summary words it."""

    OTHERS = "not yours"
    BRANCH = "on abandoned branches"
    PRIVATE = "marked do-not-remember"
    COMMAND = "in remember: and forget: commands"
    ATTACHED = "in attachments"
    CODE = "in code blocks"
    PASTED = "in pasted logs and code"
    QUOTED = "in > quotations"
    SHORT = "too short to quote"
    DONE = "already done"


@dataclass
class Conversation:
    source: str  # the proposals' source_id
    identity: str  # what it is known by in the state file: unlike `source`, the same after a move or a new title
    turns: list[str] = field(default_factory=list)  # the operator's alone
    left_out: Counter[LeftOut] = field(default_factory=Counter)  # in characters
    caveat: str = ""  # why the operator should check who is taken to speak

"""What every transcript format is read into."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import NamedTuple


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


class MemoryKind(StrEnum):
    """What a ready-made memory is, in words for the card on which the operator judges it."""

    SAVED = "a memory that ChatGPT saved, in its own words"
    INSTRUCTIONS = "from your custom instructions for ChatGPT"
    SUMMARY = "from Claude's summary of you, in its own words"


class Turn(NamedTuple):
    text: str
    said_on: date | None = None  # the conversation's date, where the turn has none of its own


class Memory(NamedTuple):
    """Another assistant already held this fact, so no model needs to find it."""

    text: str
    kind: MemoryKind
    said_on: date | None = None


@dataclass
class Conversation:
    source: str  # the proposals' source_id
    identity: str  # its name in the state file: unlike `source`, the same after a move or a new title
    own_turns: list[Turn] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter)  # in characters
    speaker_unknown: bool = False  # the file has no sign of speakers, so `own_turns` may be anyone's
    caveat: str = ""  # why the operator should check who is taken to speak

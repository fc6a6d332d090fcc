"""What came of a run."""

from dataclasses import dataclass, field
from enum import Enum, auto

from memproposer.pace import Meter


class Ending(Enum):
    COMPLETE = auto()  # every chunk was tried
    OUT_OF_TIME = auto()
    INTERRUPTED = auto()
    FAULT = auto()  # no model answered, or a file could not be written


@dataclass
class Outcome:
    ending: Ending = Ending.COMPLETE
    finished: int = 0  # chunks
    failed: int = 0  # chunks
    dropped: int = 0  # suggestions
    meter: Meter = field(default_factory=Meter)

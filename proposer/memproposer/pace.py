"""How long a model takes, from its server's own figures."""

from dataclasses import dataclass
from typing import NamedTuple

from memcommon.client import Timings

CHARS_PER_TOKEN = 4  # of English, where no server can be asked


class Pace(NamedTuple):
    """The defaults are the 4B's on a slow machine, and a guess of one fact in every 800 characters."""

    read_seconds: float = 0.33  # for one token
    write_seconds: float = 0.67
    written_per_char: float = 0.03  # of the text sent; not per token read, which the server's cache can bring to none

    def seconds(self, tokens: float, chars: int) -> float:
        return tokens * self.read_seconds + chars * self.written_per_char * self.write_seconds


@dataclass
class Meter:
    """Adds up a run's work."""

    chars: int = 0
    read: int = 0
    written: int = 0
    read_ms: float = 0
    write_ms: float = 0
    # Without the first answer, which includes reading the instructions.
    _later_chars: int = 0
    _later_read: int = 0

    def add(self, chars: int, timings: Timings) -> None:
        if self.read:
            self._later_chars += chars
            self._later_read += timings.prompt_n
        self.chars += chars
        self.read += timings.prompt_n
        self.written += timings.predicted_n
        self.read_ms += timings.prompt_ms
        self.write_ms += timings.predicted_ms

    @property
    def pace(self) -> Pace | None:
        if not (self.read_ms and self.read and self.written):
            return None
        return Pace(self.read_ms / 1000 / self.read, self.write_ms / 1000 / self.written, self.written / self.chars)

    def tokens_in(self, chars: int) -> float:
        return chars * self._later_read / self._later_chars if self._later_read else chars / CHARS_PER_TOKEN


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"

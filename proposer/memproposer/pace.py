"""How long a model takes, from its server's own figures."""

from dataclasses import dataclass
from typing import NamedTuple

from memcommon.client import Timings

CHARS_PER_TOKEN = 4  # of English, where no server can be asked


class Work(NamedTuple):
    """This is the size of a question, or of several, as far as it is known beforehand."""

    read: float = 0  # tokens
    written: float = 0  # tokens of the verdicts on statements
    searched_chars: float = 0  # of plain passages, for which each model writes its own amount

    def plus(self, other: "Work", times: int = 1) -> "Work":
        return Work(*(mine + times * theirs for mine, theirs in zip(self, other, strict=True)))


class Pace(NamedTuple):
    """The defaults are the 4B's on a slow machine, and a guess of one fact in every 800 characters searched."""

    read_seconds: float = 0.33  # for one token
    write_seconds: float = 0.67
    written_per_char: float = 0.03

    def seconds(self, work: Work) -> float:
        written = work.written + work.searched_chars * self.written_per_char
        return work.read * self.read_seconds + written * self.write_seconds


@dataclass
class Meter:
    """A meter adds up what the model did in a run."""

    read: int = 0
    written: int = 0
    read_ms: float = 0
    write_ms: float = 0
    _searched_chars: float = 0
    _written_in_searches: int = 0
    # These leave out the first answer, which includes reading the instructions.
    _later_expected: float = 0
    _later_read: int = 0

    def add(self, expected: Work, timings: Timings) -> None:
        if self.read:
            self._later_expected += expected.read
            self._later_read += timings.prompt_n
        if expected.searched_chars:
            self._searched_chars += expected.searched_chars
            self._written_in_searches += timings.predicted_n
        self.read += timings.prompt_n
        self.written += timings.predicted_n
        self.read_ms += timings.prompt_ms
        self.write_ms += timings.predicted_ms

    @property
    def pace(self) -> Pace | None:
        if not (self.read_ms and self.read and self.written):
            return None
        pace = Pace(self.read_ms / 1000 / self.read, self.write_ms / 1000 / self.written)
        if self._searched_chars:
            return pace._replace(written_per_char=self._written_in_searches / self._searched_chars)
        return pace

    def corrected(self, work: Work) -> Work:
        """Some languages take far more tokens than was expected."""
        if not self._later_read:
            return work
        return work._replace(read=work.read * self._later_read / self._later_expected)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"

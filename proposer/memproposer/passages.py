"""The pieces of a conversation that the model reads, each tied to its own source and date."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memcommon.framing import Frame
from memproposer.transcripts.files import Transcript


class Source(NamedTuple):
    """A source is one conversation."""

    name: str  # the proposals' source_id
    key: str  # its name in the state file
    transcript: Transcript
    speaker_unknown: bool = False


class Mark(NamedTuple):
    """The state records a mark for each sentence that is done."""

    key: str
    digest: str


@dataclass(slots=True)
class Passage:
    """The model searches a plain passage for facts. It is a run of sentences from one turn."""

    source: Source
    said_on: date | None
    text: str
    marks: list[Mark]
    frames: list[tuple[slice, Frame]] = field(default_factory=list)  # the parts of the text that may not be meant


@dataclass(slots=True, kw_only=True)
class Statement(Passage):
    """A statement is one sentence that passed the screen. Its text also holds what is needed to understand it."""

    sentence: str
    lead_in: str  # the earlier sentence that framed it, which only the operator is shown
    opening: str  # the text from where the fact seems to start
    wording: str  # the fact in the operator's own words
    needs_rewording: bool  # the sentence holds more than the fact, or less
    place: tuple[int, int]  # the number of its run of consecutive statements, and its own number in that
    score: float
    is_likely: bool  # the screen is sure of it, and nothing suggests that it is not meant

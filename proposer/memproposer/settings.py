"""A run's settings, once the profile has filled in what was not given."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from memcommon.client import Client
from memcommon.embedding_model import DEFAULT_MODEL
from memproposer.transcripts.markers import Markers

BACKGROUND = "proposer"  # the proxy lets the operator's chats go before requests of this name


class Settings(NamedTuple):
    inputs: tuple[Path, ...]
    profile: str
    url: str
    model: str
    chunk_chars: int
    timeout: float
    markers: Markers | None = None
    embedding_model: str = DEFAULT_MODEL
    read_all: bool = False
    since: date | None = None
    time_budget: float | None = None  # in seconds
    force: bool = False
    verbose: bool = False
    in_compose: bool = False
    no_model: str = ""  # why no question can be asked, if that is known from the start

    def client(self) -> Client:
        return Client(self.url, timeout=self.timeout, model=self.model, background=BACKGROUND)

    def is_too_old(self, said_on: date | None) -> bool:
        """What has no date may be new."""
        return self.since is not None and said_on is not None and said_on < self.since

    def describe(self) -> str:
        return (
            f"profile {self.profile}: model {self.model}, url {self.url}, "
            f"chunk {self.chunk_chars} characters, timeout {self.timeout:g} s"
        )

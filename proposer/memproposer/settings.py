"""A run's settings, once the profile has filled in what was not given."""

from pathlib import Path
from typing import NamedTuple

from memcommon.client import Client
from memproposer.transcripts.markers import Markers


class Settings(NamedTuple):
    inputs: tuple[Path, ...]
    profile: str
    url: str
    model: str
    chunk_chars: int
    timeout: float
    markers: Markers | None = None
    force: bool = False
    verbose: bool = False

    def client(self) -> Client:
        return Client(self.url, timeout=self.timeout, model=self.model)

    def describe(self) -> str:
        return (
            f"profile {self.profile}: model {self.model}, url {self.url}, "
            f"chunk {self.chunk_chars} characters, timeout {self.timeout:g} s"
        )

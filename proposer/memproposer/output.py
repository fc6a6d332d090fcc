"""The proposals file."""

import json
import os
from datetime import datetime
from itertools import count
from pathlib import Path

from memproposer.checks import Proposal
from memproposer.chunks import digest
from memproposer.disk import drafted, explained
from memproposer.errors import ProposerError


class Output:
    """`out` names a file, or a folder in which the file gets a dated name."""

    def __init__(self, out: str, state: Path) -> None:
        path = Path(out).expanduser()
        self._file = None if out.endswith("/") or os.path.isdir(path) else path  # noqa: PTH112
        self._folder = path.parent if self._file else path
        # Named after the state, whose lock guards it: the next run then removes a draft that a kill left.
        self._draft = self._folder / f".qwen-propose-{digest(str(state.absolute()))}.part"

    @property
    def obstacle(self) -> str | None:
        if self._file and os.path.lexists(self._file):
            return f"{self._file} exists and is never overwritten: run `memstore propose`, or give another --out"
        return None

    def prepare(self) -> None:
        """Fails now, and not after hours, if nothing can be written."""
        with explained(f"write in {self._folder}"):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with drafted(self._draft, "[]"):
                pass

    def write(self, proposals: list[Proposal]) -> Path:
        text = json.dumps(proposals, ensure_ascii=False, indent=2) + "\n"
        with explained(f"write {self._file or self._folder}"), drafted(self._draft, text):
            if obstacle := self.obstacle:
                raise ProposerError(obstacle)
            return self._draft.rename(self._file or self._dated())

    def _dated(self) -> Path:
        stem = f"proposals_{datetime.now():%Y-%m-%d_%H%M%S}"
        paths = (self._folder / (f"{stem}_{number}.json" if number > 1 else f"{stem}.json") for number in count(1))
        return next(path for path in paths if not os.path.lexists(path))

"""The proposals file, which grows while the run goes on.

It is the only place where the proposer keeps the operator's text. Meanwhile a review may load and remove it, and a
forget may rewrite it, so each addition starts from what is on the disk.
"""

import glob
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from memcommon.files import DRAFT_SUFFIX, write_file
from memcommon.folder_lock import locked_folder
from memproposer.errors import ProposerError, explained
from memproposer.proposal import Proposal


class Output:
    """`out` names a file, or a folder in which the file gets a dated name."""

    def __init__(self, out: str) -> None:
        path = Path(out).expanduser()
        is_folder = out.endswith("/") or os.path.isdir(path)  # noqa: PTH112 (Path.is_dir may raise)
        self.file = None if is_folder else path
        self.count = 0  # of the proposals that were written
        self._folder = path if is_folder else path.parent

    @property
    def obstacle(self) -> str | None:
        if self.file and not self.count and os.path.lexists(self.file):
            return f"{self.file} exists and is never overwritten: run `memstore propose`, or give another --out"
        return None

    def prepare(self) -> None:
        """Fail now, and not after hours, if nothing can be written."""
        name = glob.escape(self.file.name) if self.file else "proposals_*"
        with explained(f"write in {self._folder}"):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked_folder(self._folder):
                for draft in self._folder.glob(f".{name}.*{DRAFT_SUFFIX}"):
                    draft.unlink()  # a kill left it
                with tempfile.TemporaryFile(dir=self._folder, buffering=0) as trial:
                    trial.write(b"[]")

    @contextmanager
    def adding(self) -> Iterator[list[Proposal]]:
        """Write the proposals that the block puts in the list. No forget cleans the folder while the block runs."""
        with explained(f"write {self.file or self._folder}"), locked_folder(self._folder):
            proposals: list[Proposal] = []
            yield proposals
            if proposals:
                self._append(proposals)

    def _append(self, proposals: list[Proposal]) -> None:
        if self.obstacle:
            raise ProposerError(self.obstacle)
        file = self.file or self._dated_file()
        text = json.dumps([*_waiting_in(file), *proposals], ensure_ascii=False, indent=2)
        write_file(file, text.encode() + b"\n")
        self.file = file
        self.count += len(proposals)

    def _dated_file(self) -> Path:
        stem = f"proposals_{datetime.now():%Y-%m-%d_%H%M%S}"
        file = self._folder / f"{stem}.json"
        number = 1
        while os.path.lexists(file):
            number += 1
            file = self._folder / f"{stem}_{number}.json"
        return file


def _waiting_in(file: Path) -> list[Any]:
    try:
        waiting = json.loads(file.read_bytes())
    except FileNotFoundError:
        return []
    except ValueError:
        waiting = None
    if not isinstance(waiting, list):
        raise ProposerError(f"{file} was changed during the run, and is no longer a list of proposals")
    return waiting

"""Reads and writes the snapshots folder, so that a forget reaches every file and no write brings its text back."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from memcommon.files import write_file
from memstore.copies import Copies
from memstore.copies.snapshots import TOMBSTONE_SUFFIX, Contents, tombstone
from memstore.errors import MemstoreError
from memstore.store import Revision

T = TypeVar("T")

log = logging.getLogger(__name__)

MAX_BACKLOG = 200
_SUFFIXES = (".json", ".bin", ".plan.json", ".state.json", ".state.bin")
FORMAT = 1  # files of any other format are dropped, since all of them can be made again


class Folder:
    """The plain methods block. `later` and `in_turn` run them on one thread, in the order of the calls."""

    def __init__(self, path: Path, copies: Copies, *, is_enabled: bool) -> None:
        self.path = path
        self.is_enabled = is_enabled
        self._copies = copies
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="snapshots")
        self._backlog: set[Future[None]] = set()
        if is_enabled:
            self._tolerating(lambda: copies.register("snapshots", path))
            self._tolerating(lambda: path.mkdir(mode=0o700, parents=True, exist_ok=True))

    @property
    def is_behind(self) -> bool:
        return len(self._backlog) >= MAX_BACKLOG

    def later(self, work: Callable[[], object]) -> None:
        job = self._thread.submit(self._tolerating, work)
        self._backlog.add(job)
        job.add_done_callback(self._backlog.discard)

    async def in_turn(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    @asynccontextmanager
    async def unless_forgotten_since(self, revision: Revision) -> AsyncIterator[bool]:
        """Have forgets wait while llama-server writes into the folder, and say whether it may."""
        with ExitStack() as stack:
            yield await self.in_turn(partial(stack.enter_context, self._copies.unless_forgotten_since(revision)))

    def close(self) -> None:
        self._thread.shutdown()

    def write(
        self, name: str, fields: dict[str, Any], contents: Contents, revision: Revision, *, data: Path | None = None
    ) -> bool:
        """Write `NAME.json`, and move `data` to `NAME.bin`, unless something was forgotten since the revision."""
        if not self.is_enabled:
            return False
        description = self.path / f"{name}.json"
        document = json.dumps({"format": FORMAT, "contents": contents._asdict(), **fields})
        with self._copies.unless_forgotten_since(revision) as is_allowed:
            if not is_allowed:
                return False
            if data:
                description.unlink(missing_ok=True)  # at no moment may it describe another file
                data.replace(self.path / f"{name}.bin")
            write_file(description, document.encode(), durable=False)
        return True

    def read(self, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield the name and the fields of each description that matches, leaving out the damaged ones."""
        if not self.is_enabled:
            return
        for path in sorted(self.path.glob(f"{pattern}.json")):
            with suppress(OSError, ValueError, LookupError, TypeError):
                document = json.loads(path.read_bytes())
                if document["format"] == FORMAT:
                    yield path.stem, document

    def has(self, name: str) -> bool:
        return (self.path / f"{name}.json").exists()

    def remove(self, name: str) -> None:
        for suffix in _SUFFIXES:
            (self.path / f"{name}{suffix}").unlink(missing_ok=True)

    def is_buried(self, mark: str) -> bool:
        return bool(mark) and tombstone(self.path, mark).exists()

    def bury(self, mark: str) -> None:
        if self.is_enabled:
            tombstone(self.path, mark).touch(mode=0o600)

    def size(self) -> int:
        return sum(size for _, size, _ in self._files())

    def remove_older_than(self, seconds: float) -> None:
        """This reaches the files of both profiles, since one of them may never run again."""
        for path, _, written_at in self._files():
            if written_at <= time.time() - seconds:
                path.unlink(missing_ok=True)

    def _files(self) -> Iterator[tuple[Path, int, float]]:
        for path in self.path.glob("*"):
            with suppress(FileNotFoundError):
                if path.is_file() and path.suffix != TOMBSTONE_SUFFIX:
                    status = path.stat()
                    yield path, status.st_size, status.st_mtime

    def _tolerating(self, work: Callable[[], object]) -> None:
        try:
            work()
        except (OSError, MemstoreError) as error:
            log.warning("WARNING: a chat was not kept for a quick return: %s", error)

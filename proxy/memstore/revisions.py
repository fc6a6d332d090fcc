"""Tells a long-running process that the memory has changed, whoever changed it."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from memstore.database import Database
from memstore.entries import today

# File times move in steps, and a second write within one step can leave them as they were.
FINE_STEP_SECONDS = 0.05
COARSE_STEP_SECONDS = 2.5  # where the file system keeps whole seconds


class Revision(NamedTuple):
    """Equal revisions mean equal memory."""

    seq: int
    stamp: int
    # Differs once any text that was live has been forgotten, edited or unapproved, has expired, or went with the file.
    epoch: tuple[int, int]
    # Differs once any entry has been forgotten, or the file has been replaced.
    last_forget: int = 0


class _FileState(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified_ns: int
    changed_ns: int
    day: str  # entries expire with no write

    @property
    def clock_tick(self) -> float:
        return FINE_STEP_SECONDS if self.modified_ns % 10**9 else COARSE_STEP_SECONDS


class _Reading(NamedTuple):
    file_state: _FileState | None
    since: float  # when this state of the file was first seen
    is_settled: bool  # the revision was read a whole tick after `since`, so any later write changes the file's state
    revision: Revision
    replacements: int


class Revisions:
    """Any thread may call: a race costs one more read at most."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last = _Reading(None, 0, False, Revision(0, 0, (0, 0)), 0)

    def current(self) -> Revision:
        last = self._last
        file_state = _file_state(self._database.path)
        unchanged = file_state == last.file_state
        if unchanged and last.is_settled:
            return last.revision

        moment = time.monotonic()
        since = last.since if unchanged else moment
        with self._database.reading() as db:
            replacements = last.replacements
            if not descends_from(db, last.revision):
                replacements += 1
            seq, stamp = db.execute("SELECT seq, stamp FROM changes ORDER BY seq DESC LIMIT 1").fetchone() or (0, 0)
            retraction = _last_stamp(db, "retracts")
            erasure = _last_stamp(db, "erases")
            (expired,) = db.execute("SELECT count(*) FROM entries WHERE expires_on < ?", [today()]).fetchone()
        revision = Revision(seq, stamp, (retraction + replacements, expired), erasure + replacements)
        is_settled = file_state is not None and moment - since >= file_state.clock_tick
        self._last = _Reading(file_state, since, is_settled, revision, replacements)
        return revision

    def changed_since(self, revision: Revision) -> list[int] | None:
        with self._database.reading() as db:
            if not descends_from(db, revision):
                return None
            return [row[0] for row in db.execute("SELECT DISTINCT entry_id FROM changes WHERE seq > ?", [revision.seq])]


def descends_from(db: sqlite3.Connection, revision: Revision) -> bool:
    """Tell whether the database has been through that revision, which another file in its place has not."""
    logged = db.execute("SELECT 1 FROM changes WHERE seq = ? AND stamp = ?", [revision.seq, revision.stamp])
    return logged.fetchone() is not None or revision.seq == 0


def _last_stamp(db: sqlite3.Connection, flag: str) -> int:
    query = f"SELECT coalesce((SELECT stamp FROM changes WHERE {flag} ORDER BY seq DESC LIMIT 1), 0)"
    return int(db.execute(query).fetchone()[0])


def _file_state(path: Path) -> _FileState | None:
    try:
        file = path.stat()
    except OSError:
        return None  # opening the file will say what is wrong
    return _FileState((file.st_dev, file.st_ino), file.st_size, file.st_mtime_ns, file.st_ctime_ns, today())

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


class _Signature(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified_ns: int
    changed_ns: int
    day: str  # entries expire with no write

    @property
    def step(self) -> float:
        return FINE_STEP_SECONDS if self.modified_ns % 10**9 else COARSE_STEP_SECONDS


class _Sighting(NamedTuple):
    signature: _Signature | None
    since: float  # when this signature was first seen
    is_settled: bool  # the revision was read a whole step after `since`, so any later write changes the signature
    revision: Revision
    replacements: int


class Revisions:
    """Any thread may call: a race costs one more read at most."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last = _Sighting(None, 0, False, Revision(0, 0, (0, 0)), 0)

    def current(self) -> Revision:
        last = self._last
        signature = _signature(self._database.path)
        unchanged = signature == last.signature
        if unchanged and last.is_settled:
            return last.revision

        moment = time.monotonic()
        since = last.since if unchanged else moment
        with self._database.reading() as db:
            replacements = last.replacements + (not descends_from(db, last.revision))
            seq, stamp = db.execute("SELECT seq, stamp FROM changes ORDER BY seq DESC LIMIT 1").fetchone() or (0, 0)
            retraction = _last_stamp(db, "retracts")
            erasure = _last_stamp(db, "erases")
            (expired,) = db.execute("SELECT count(*) FROM entries WHERE expires_on < ?", [today()]).fetchone()
        revision = Revision(seq, stamp, (retraction + replacements, expired), erasure + replacements)
        is_settled = signature is not None and moment - since >= signature.step
        self._last = _Sighting(signature, since, is_settled, revision, replacements)
        return revision

    def changed_since(self, revision: Revision) -> list[int] | None:
        with self._database.reading() as db:
            if not descends_from(db, revision):
                return None
            return [row[0] for row in db.execute("SELECT DISTINCT entry_id FROM changes WHERE seq > ?", [revision.seq])]


def descends_from(db: sqlite3.Connection, revision: Revision) -> bool:
    logged = db.execute("SELECT 1 FROM changes WHERE seq = ? AND stamp = ?", [revision.seq, revision.stamp])
    return logged.fetchone() is not None or revision.seq == 0


def _last_stamp(db: sqlite3.Connection, flag: str) -> int:
    query = f"SELECT coalesce((SELECT stamp FROM changes WHERE {flag} ORDER BY seq DESC LIMIT 1), 0)"
    return int(db.execute(query).fetchone()[0])


def _signature(path: Path) -> _Signature | None:
    try:
        file = path.stat()
    except OSError:
        return None  # opening the file will say what is wrong
    return _Signature((file.st_dev, file.st_ino), file.st_size, file.st_mtime_ns, file.st_ctime_ns, today())

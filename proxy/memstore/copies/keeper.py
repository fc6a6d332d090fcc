"""Finishes forgets, and keeps writers from racing them.

Deleting an entry moves its text to the table of unfinished forgets, in one transaction. The row leaves that table
only when every copy is clean, so whoever opens the store after a kill or a full disk can finish the work.
"""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memcommon.files import private
from memstore.copies import evidence, leftovers
from memstore.copies.forgotten import Forgotten
from memstore.copies.kinds import KINDS
from memstore.copies.places import Place, Places
from memstore.database import prepare_to_write
from memstore.errors import ForgetUnfinished, MemstoreError
from memstore.store import Revision, Store


class Copies:
    """The copies of one store. Any thread or process may call, and a call may wait for a forget to end."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        path = store.database.path.resolve()
        self._places = Places(path)
        self._lock_file = path.with_name(f"{path.name}.lock")

    def register(self, kind: str, path: Path) -> None:
        """Have every later forget reach this place, whichever process runs it."""
        place = Place(kind, path.expanduser().resolve())
        if place in self._places:
            return
        with self._locked(fcntl.LOCK_EX):
            self._places.add(place)

    @contextmanager
    def unless_forgotten_since(self, revision: Revision | None) -> Iterator[bool]:
        """Say whether text that is as old as the revision may be written. Forgets wait for the block, and then clean
        up after it. None stands for text that is new. The block must not call `finish` or `register`.
        """
        with self._locked(fcntl.LOCK_SH):
            yield revision is None or self._store.revision().last_forget == revision.last_forget

    def finish(self) -> bool:
        """Finish the unfinished forgets, or wait for the process that is at it. Return whether there were any."""
        if not self._store.has_unfinished_forget():
            return False
        try:
            with self._locked(fcntl.LOCK_EX):
                self._finish()
        except (MemstoreError, OSError) as error:
            raise ForgetUnfinished(
                f"the entries are out of the memory, but not yet out of every file: {error}. "
                "The next command or chat tries again"
            ) from error
        return True

    def _finish(self) -> None:
        with self._database.reading() as db:
            last = _last_unfinished(db)
            forgotten = _read_unfinished(db)
        if not last:
            return

        with self._database.writing() as db:
            evidence.forget(db, forgotten)
        leftovers.forget(self._database.path.resolve(), forgotten)
        self._clean_places(forgotten)

        # The text goes before the file is rewritten, and the rows only after, in case the rewrite is cut short.
        with self._database.writing() as db:
            db.execute("UPDATE unfinished_forgets SET text = '', quote = '' WHERE seq <= ?", [last])
        self._rewrite_database()
        with self._database.writing() as db:
            db.execute("DELETE FROM unfinished_forgets WHERE seq <= ?", [last])

    def _clean_places(self, forgotten: Forgotten) -> None:
        """One place that fails does not keep the others from being cleaned."""
        problems = []
        for kind, path in self._places.existing():
            try:
                KINDS[kind].forget(path, forgotten)
            except (MemstoreError, OSError) as error:
                problems.append(f"the {kind} in {path} ({error})")
        if problems:
            raise MemstoreError(f"cannot clean {' and '.join(problems)}")

    def _rewrite_database(self) -> None:
        """`secure_delete` misses the stale copies that SQLite leaves when it moves rows between pages."""
        with self._database.connect() as db:
            prepare_to_write(db)
            db.execute("PRAGMA cache_spill = ON")  # or memory would hold the whole file twice
            db.execute("VACUUM")

    @contextmanager
    def _locked(self, mode: int) -> Iterator[None]:
        self._lock_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._lock_file, "a+b", opener=private) as file:
            fcntl.flock(file, mode)
            yield


def _last_unfinished(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM unfinished_forgets").fetchone()[0])


def _read_unfinished(db: sqlite3.Connection) -> Forgotten:
    rows = db.execute("SELECT entry_id, text, quote FROM unfinished_forgets").fetchall()
    ids = {entry_id for entry_id, _, _ in rows}
    return Forgotten(
        ids - {None},
        texts=[text for _, text, _ in rows],
        quotes=[quote for _, _, quote in rows],
        kept_texts=(text for (text,) in db.execute("SELECT text FROM entries WHERE status = 'approved'")),
        store_replaced=None in ids,
    )

"""A backup is a database of the store's own format, with every entry and no derived data."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from memstore import rows
from memstore.database import Database, format_version, migrate, prepare_to_write
from memstore.entries import now
from memstore.errors import BadInput, StoreDamaged
from memstore.schema import SQLITE_SIGNATURE

MAX_BACKUP_BYTES = 2**30
_ALL_ROWS = "SELECT * FROM entries"


class Backup(NamedTuple):
    data: bytes
    entries: int


class Restored(NamedTuple):
    entries: int
    dropped: int = 0  # entries that the backup lacked, or held in another state
    damaged_file: Path | None = None


def make_backup(database: Database) -> Backup:
    """The backup is built row by row, so that it holds no trace of a text that has been edited or forgotten."""
    with _in_memory() as backup:
        migrate(backup, "the backup")
        with database.reading() as db:
            _copy_missing(db, backup)
        return Backup(backup.serialize(), _count(backup))


def restore_backup(database: Database, data: bytes, name: str, *, force: bool) -> Restored:
    """Make the store equal to the backup. Without `force`, only where nothing would be lost."""
    with _opened(data, name) as backup:
        try:
            return _restore_in_place(backup, database, force)
        except StoreDamaged:
            if not force:
                raise StoreDamaged(
                    f"{database.path} is damaged or is not a database: --force sets it aside and restores"
                ) from None
        return _restore_over_damage(backup, database.path)


def _restore_in_place(backup: sqlite3.Connection, database: Database, force: bool) -> Restored:
    """This is one ordinary transaction, so a running proxy sees the old memory or the new, and what changed."""
    with database.writing() as db:
        problem = _damage(db)
        if problem:
            raise StoreDamaged(problem)
        dropped = [row[0] for row in db.execute(_ALL_ROWS) if row != _row(backup, row[0])]
        if dropped and not force:
            raise BadInput(
                f"nothing was restored, because the backup lacks or differs from {len(dropped):,} of the store's "
                "entries: --force gives those up"
            )
        _give_up(db, dropped, backup)
        _copy_missing(backup, db)
    return Restored(_count(backup), len(dropped))


def _give_up(db: sqlite3.Connection, ids: list[int], backup: sqlite3.Connection) -> None:
    """Delete the entries, and have those of their texts forgotten that the backup does not bring back."""
    (earlier,) = db.execute("SELECT coalesce(max(seq), 0) FROM unfinished_forgets").fetchone()
    # An entry that comes back with the same text keeps its former texts, for a later forget.
    former_texts: list[tuple[int, str]] = []
    for entry in rows.among(db, ids):
        if [entry.text] == [twin.text for twin in rows.among(backup, [entry.id])]:
            former_texts += db.execute("DELETE FROM former_texts WHERE entry_id = ? RETURNING *", [entry.id])
    rows.delete(db, ids)
    db.executemany("INSERT INTO former_texts VALUES (?, ?)", former_texts)
    for seq, text in db.execute("SELECT seq, text FROM unfinished_forgets WHERE seq > ?", [earlier]).fetchall():
        if rows.with_text(backup, text):
            db.execute("UPDATE unfinished_forgets SET text = '', quote = '' WHERE seq = ?", [seq])


def _restore_over_damage(backup: sqlite3.Connection, path: Path) -> Restored:
    path = path.resolve()
    aside = Path(f"{path}.damaged-{now().replace(':', '')}")
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.restoring-", dir=path.parent) as folder:
        fresh = Database(Path(folder, path.name))
        _restore_in_place(backup, fresh, force=False)
        with fresh.writing() as db:
            db.execute("INSERT INTO unfinished_forgets (entry_id) VALUES (NULL)")
        # A journal left in place would be played back into the new file.
        with suppress(FileNotFoundError):
            Path(f"{path}-journal").rename(f"{aside}-journal")
        path.rename(aside)
        fresh.path.rename(path)
    return Restored(_count(backup), damaged_file=aside)


@contextmanager
def _in_memory() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        prepare_to_write(db)
        yield db


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[sqlite3.Connection]:
    """Open the backup in memory, checked and brought up to today's format."""
    if len(data) > MAX_BACKUP_BYTES:
        raise BadInput(f"{name} is larger than the limit of {MAX_BACKUP_BYTES // 2**20:,} MB")
    if not data:
        raise BadInput(f"{name} is not a backup: it is empty")
    if not data.startswith(SQLITE_SIGNATURE):
        raise BadInput(f"{name} is not a backup: `memstore import` reads exports")
    with _in_memory() as backup:
        try:
            backup.deserialize(data)
            if not format_version(backup, name):
                raise BadInput(f"{name} is not a memstore database")
            problem = _wrong_size(backup, len(data)) or _damage(backup)
        except sqlite3.Error as error:
            problem = str(error)
        if problem:
            raise BadInput(f"{name} is damaged or incomplete, so nothing was restored ({problem})")
        migrate(backup, name)
        yield backup


def _copy_missing(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    entries = source.execute(_ALL_ROWS)
    target.executemany(f"INSERT OR IGNORE INTO entries VALUES ({', '.join('?' * len(entries.description))})", entries)
    # Neither side's ids may be given out again, not even those of forgotten entries.
    query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence"
    last_id = max(source.execute(query).fetchone(), target.execute(query).fetchone())
    target.execute("DELETE FROM sqlite_sequence WHERE name = 'entries'")
    target.execute("INSERT INTO sqlite_sequence VALUES ('entries', ?)", last_id)


def _row(db: sqlite3.Connection, entry_id: int) -> Any:
    return db.execute(f"{_ALL_ROWS} WHERE id = ?", [entry_id]).fetchone()


def _count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM entries").fetchone()[0])


def _wrong_size(db: sqlite3.Connection, size: int) -> str:
    """SQLite would read the missing end of a page as zeros."""
    (expected,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    if size == expected:
        return ""
    return f"it has {size:,} bytes, not {expected:,}"


def _damage(db: sqlite3.Connection) -> str:
    (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    return "" if verdict == "ok" else " ".join(verdict.split())

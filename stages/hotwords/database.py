"""Opens hotwords.db: checks that it is ours, creates its tables, and words its failures for the operator."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

APPLICATION_ID = int.from_bytes(b"hotw")
FORMAT = 1
BUSY_TIMEOUT_SECONDS = 30

# `arrays` is the record. The triggers keep `postings` and `terms`, its index, in step with it.
_INDEX = """
    INSERT INTO postings SELECT key, new.id, value FROM json_each(new.terms);
    INSERT INTO terms SELECT key, 1 FROM json_each(new.terms) WHERE true ON CONFLICT DO UPDATE SET arrays = arrays + 1;
    UPDATE totals SET arrays = arrays + 1;
"""
_UNINDEX = """
    DELETE FROM postings WHERE term IN (SELECT key FROM json_each(old.terms)) AND array_id = old.id;
    DELETE FROM terms WHERE term IN (SELECT key FROM json_each(old.terms)) AND arrays = 1;
    UPDATE terms SET arrays = arrays - 1 WHERE term IN (SELECT key FROM json_each(old.terms));
    UPDATE totals SET arrays = arrays - 1;
"""
_TRIGGERS_ON_CHANGE = (
    f"CREATE TRIGGER array_removed AFTER DELETE ON arrays BEGIN {_UNINDEX} END",
    f"CREATE TRIGGER array_changed AFTER UPDATE ON arrays BEGIN {_UNINDEX} {_INDEX} END",
)
_SCHEMA = (
    "CREATE TABLE arrays (id INTEGER PRIMARY KEY, label TEXT NOT NULL, created_at TEXT NOT NULL, terms TEXT NOT NULL)",
    "CREATE TABLE postings (term TEXT, array_id INTEGER, weight INTEGER, PRIMARY KEY (term, array_id)) WITHOUT ROWID",
    "CREATE TABLE terms (term TEXT PRIMARY KEY, arrays INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE totals AS SELECT 0 AS arrays",  # count(*) would read the whole table
    f"CREATE TRIGGER array_added AFTER INSERT ON arrays BEGIN {_INDEX} END",
    *_TRIGGERS_ON_CHANGE,
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


class HotwordsError(Exception):
    """The message is written for the operator."""


class ForeignDatabase(HotwordsError):
    """The file was not written by this program."""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """This creates nothing: a store that is not there yet reads as an empty one."""
    with _connect(path) as db:
        db.execute("BEGIN")
        if _has_tables(db, path):
            yield db
            return
    with closing(sqlite3.connect(":memory:")) as empty:
        _create_tables(empty)
        yield empty


@contextmanager
def writing(path: Path, *, scrub: bool = False) -> Iterator[sqlite3.Connection]:
    """Run one transaction. `scrub` creates no file, and rebuilds one that exists without what was deleted."""
    with _connect(path, create=not scrub) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA temp_store = MEMORY")  # no copy of the terms in a temporary file
        db.execute("BEGIN IMMEDIATE")
        with db:
            if not _has_tables(db, path):
                _create_tables(db)
            yield db
        if scrub:
            db.execute("VACUUM")


@contextmanager
def unindexed(db: sqlite3.Connection) -> Iterator[None]:
    """Let the block change many arrays and mend `postings` and `terms` itself. The triggers would redo each array."""
    db.execute("DROP TRIGGER array_removed")
    db.execute("DROP TRIGGER array_changed")
    yield
    db.execute("UPDATE totals SET arrays = (SELECT count(*) FROM arrays)")
    for trigger in _TRIGGERS_ON_CHANGE:
        db.execute(trigger)


@contextmanager
def _connect(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
        file = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(file, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)) as db:
            yield db
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            raise ForeignDatabase(f"cannot use {path}: {error}") from error
        raise HotwordsError(f"cannot use {path}: {error}") from error


def _has_tables(db: sqlite3.Connection, path: Path) -> bool:
    application_id, version, has_tables = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if has_tables and application_id != APPLICATION_ID:
        raise ForeignDatabase(f"{path} is another program's database: move it away, or set HOTWORDS_DB to a new file")
    if version > FORMAT:
        raise HotwordsError(f"{path} has format {version}, newer than this program's {FORMAT}: upgrade qwen-memstore")
    return bool(has_tables)


def _create_tables(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)

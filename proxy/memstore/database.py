"""Opens the SQLite file: checks that it is ours, migrates it, and words its failures for the operator."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memstore.errors import StoreUnavailable
from memstore.schema import APPLICATION_ID, MIGRATIONS

BUSY_TIMEOUT_SECONDS = 60


def memdir() -> Path:
    return Path(os.environ.get("MEMDIR") or "~/memstore").expanduser()


def default_path() -> Path:
    return memdir() / "memstore.db"


class Database:
    """Each use opens its own connection, so any thread may call, and a restored file is noticed at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._has_opened = False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self.connect() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is on disk when the block ends, or not at all."""
        with self.connect() as db, _write_transaction(db):
            yield db

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        try:
            # A file that vanishes under a running proxy is a fault, not an empty memory.
            if not self._has_opened and not self.path.exists():
                self._create_file()
            with closing(connect_to(self.path)) as db:
                if format_version(db, self.path) < len(MIGRATIONS):
                    self._migrate(db)
                self._has_opened = True
                yield db
        except (sqlite3.Error, OSError) as error:
            raise StoreUnavailable(f"cannot use the store {self.path}: {error}") from error

    def _create_file(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing a descriptor drops this process's locks on the file, so never open one that exists.
        try:
            self.path.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            return

    def _migrate(self, db: sqlite3.Connection) -> None:
        with _write_transaction(db):
            # Another process may have migrated while this one waited for the lock.
            for migration in MIGRATIONS[format_version(db, self.path) :]:
                for statement in migration:
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def connect_to(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)


def format_version(db: sqlite3.Connection, path: Path) -> int:
    """How many migrations the database has had. One that is not ours, or is too new, is refused."""
    application_id, version, has_tables = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application_id != APPLICATION_ID and (application_id or version or has_tables):
        raise StoreUnavailable(f"{path} is not a memstore database, and was left untouched")
    if version > len(MIGRATIONS):
        raise StoreUnavailable(
            f"{path} has format {version}, newer than this program's {len(MIGRATIONS)}, and was left untouched: "
            "upgrade qwen-memstore"
        )
    return int(version)


def prepare_to_write(db: sqlite3.Connection) -> None:
    # EXTRA is FULL plus a sync of the folder, without which a power cut can bring the journal back and undo a commit.
    db.execute("PRAGMA synchronous = EXTRA")
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA temp_store = MEMORY")  # no copy of the text in a temporary file


@contextmanager
def _write_transaction(db: sqlite3.Connection) -> Iterator[None]:
    prepare_to_write(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield

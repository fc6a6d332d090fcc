"""Opens the SQLite file: checks that it is ours, migrates it, and words its failures for the operator."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memstore.entries import fingerprint
from memstore.errors import StoreDamaged, StoreUnavailable
from memstore.schema import APPLICATION_ID, MIGRATIONS

BUSY_TIMEOUT_SECONDS = 60

_LIKELY_CAUSES = {
    sqlite3.SQLITE_BUSY: f" (another program has held it for {BUSY_TIMEOUT_SECONDS} s)",
    sqlite3.SQLITE_CANTOPEN: " (is it gone, or its disk read-only or closed to this user?)",
    sqlite3.SQLITE_IOERR: " (is the disk full?)",
    sqlite3.SQLITE_READONLY: " (the disk, the folder or the file is read-only)",
}


class Database:
    """Each use opens its own connection, so any thread may call, and a restored file is noticed at once."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()  # no shell has read a value from an .env file
        self._has_opened = False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self.connect() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The block's changes are all on disk when it ends, or none is."""
        with self.connect() as db, _write_transaction(db):
            yield db

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._has_opened:
                self._prepare_file()
            with closing(_open(self.path, "rw")) as db:
                version = format_version(db, self.path)
                # A file that vanishes or is emptied under a running proxy is a fault, not an empty memory.
                if self._has_opened and not version:
                    raise StoreDamaged(f"the store {self.path} has been emptied: see `memstore restore`")
                if version < len(MIGRATIONS):
                    migrate(db, self.path)
                self._has_opened = True
                yield db
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _prepare_file(self) -> None:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing a descriptor drops this process's locks on the file, so never open one that exists.
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        # We keep no write-ahead log, and a writable connection would merge another program's into its database.
        elif Path(f"{self.path}-wal").exists():
            with closing(_open(self.path, "ro")) as db:
                format_version(db, self.path)

    def _explain(self, error: Exception) -> StoreUnavailable:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the low byte is the family
        if code == sqlite3.SQLITE_NOTADB:
            return StoreDamaged(f"{self.path} is not a memstore database, or is damaged, and was left untouched")
        if code == sqlite3.SQLITE_CORRUPT:
            return StoreDamaged(f"the store {self.path} is damaged ({error}): see `memstore restore`")
        return StoreUnavailable(f"cannot use the store {self.path}: {error}{_LIKELY_CAUSES.get(code, '')}")


def _open(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)


def migrate(db: sqlite3.Connection, name: Path | str) -> None:
    db.create_function("fingerprint_of", 1, fingerprint, deterministic=True)
    with _write_transaction(db):
        # Another process may have migrated while this one waited for the lock.
        for migration in MIGRATIONS[format_version(db, name) :]:
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def format_version(db: sqlite3.Connection, name: Path | str) -> int:
    """Count the migrations that the database has had. One that is not ours, or is too new, is refused."""
    application_id, version, has_tables = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application_id != APPLICATION_ID and (application_id or version or has_tables):
        raise StoreUnavailable(f"{name} is not a memstore database, and was left untouched")
    if version > len(MIGRATIONS):
        raise StoreUnavailable(
            f"{name} has format {version}, newer than this program's {len(MIGRATIONS)}, and was left untouched: "
            "upgrade qwen-memstore"
        )
    return int(version)


def prepare_to_write(db: sqlite3.Connection) -> None:
    # EXTRA is FULL plus a sync of the folder, without which a power cut can bring the journal back and undo a commit.
    db.execute("PRAGMA synchronous = EXTRA")
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA temp_store = MEMORY")  # no copy of the text in a temporary file
    db.execute("PRAGMA cache_spill = OFF")  # a spill would lock the chats out for the rest of a large import


@contextmanager
def _write_transaction(db: sqlite3.Connection) -> Iterator[None]:
    prepare_to_write(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield

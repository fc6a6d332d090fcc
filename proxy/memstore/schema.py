"""The database's format. Each migration runs once, in order; `user_version` counts those that have run."""

SQLITE_SIGNATURE = b"SQLite format 3\0"
APPLICATION_ID = 0x514D454D  # "QMEM"

_CREATE_ENTRIES = (
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        kind TEXT NOT NULL,
        origin TEXT NOT NULL,
        importance INTEGER NOT NULL,
        status TEXT NOT NULL,
        quote TEXT NOT NULL,
        source_id TEXT NOT NULL,
        sentence TEXT NOT NULL,
        warnings TEXT NOT NULL,
        expires_on TEXT,
        created_at TEXT NOT NULL,
        fingerprint BLOB NOT NULL UNIQUE
    )""",
    "CREATE INDEX by_status ON entries (status)",
    "CREATE INDEX by_rank ON entries (status, kind, importance, created_at)",
    "CREATE INDEX by_source ON entries (source_id, status)",
    "CREATE INDEX by_expiry ON entries (expires_on) WHERE expires_on IS NOT NULL",
    # Other processes learn from this log what changed. The stamp tells a restored database from the one it replaced.
    """CREATE TABLE changes (
        seq INTEGER PRIMARY KEY,
        stamp INTEGER NOT NULL DEFAULT (random()),
        entry_id INTEGER NOT NULL,
        retracts INTEGER NOT NULL
    )""",
    "CREATE INDEX retractions ON changes (seq) WHERE retracts",
    # Derived data for recall. It lives here so that one transaction removes an entry and its vector.
    """CREATE TABLE vectors (
        entry_id INTEGER PRIMARY KEY,
        model TEXT NOT NULL,
        vector BLOB NOT NULL
    )""",
    """CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
        INSERT INTO changes (entry_id, retracts) VALUES (new.id, 0);
    END""",
    """CREATE TRIGGER entry_changed AFTER UPDATE ON entries BEGIN
        INSERT INTO changes (entry_id, retracts) VALUES (new.id, old.status = 'approved' AND (
            new.status != 'approved' OR new.text != old.text OR new.expires_on IS NOT old.expires_on));
        DELETE FROM vectors WHERE entry_id = old.id AND new.text != old.text;
    END""",
    """CREATE TRIGGER entry_forgotten AFTER DELETE ON entries BEGIN
        INSERT INTO changes (entry_id, retracts) VALUES (old.id, 1);
        DELETE FROM vectors WHERE entry_id = old.id;
    END""",
)

MIGRATIONS = [_CREATE_ENTRIES]

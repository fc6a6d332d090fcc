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

_DATE_ENTRIES_AND_TRACK_FORGETS = (
    "DROP TRIGGER entry_changed",
    "DROP TRIGGER entry_forgotten",
    "ALTER TABLE entries ADD COLUMN said_on TEXT",
    "ALTER TABLE entries ADD COLUMN importance_set INTEGER NOT NULL DEFAULT 0",
    # What was typed was said on that day. Nothing shows when an imported or proposed text was said.
    "UPDATE entries SET said_on = substr(created_at, 1, 10) WHERE origin = 'stated' AND source_id IN ('', 'memproxy')",
    "UPDATE entries SET importance_set = 1 WHERE importance != 2",
    # Where the new folding makes two stored texts equal, both stay, and one keeps its old fingerprint.
    "UPDATE OR IGNORE entries SET fingerprint = fingerprint_of(text) WHERE fingerprint != fingerprint_of(text)",
    "ALTER TABLE changes ADD COLUMN erases INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX erasures ON changes (seq) WHERE erases",
    # Chats may have repeated what an entry said before an edit, so a forget must know that too.
    """CREATE TABLE former_texts (
        entry_id INTEGER NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (entry_id, text)
    ) WITHOUT ROWID""",
    """INSERT INTO former_texts SELECT id, trim(substr(quote, instr(quote, ':') + 1)) FROM entries
        WHERE source_id = 'memproxy' AND quote != '' AND NOT instr(quote, text)""",
    # A row stays until every copy is rid of its text. One with no entry says that the whole store was replaced.
    """CREATE TABLE unfinished_forgets (
        seq INTEGER PRIMARY KEY,
        entry_id INTEGER,
        text TEXT NOT NULL DEFAULT '',
        quote TEXT NOT NULL DEFAULT ''
    )""",
    # The operator has seen these likely conflicts or duplicates, and chose to keep both entries.
    """CREATE TABLE kept_pairs (
        older INTEGER NOT NULL,
        newer INTEGER NOT NULL,
        PRIMARY KEY (older, newer)
    ) WITHOUT ROWID""",
    "CREATE INDEX kept_pairs_by_newer ON kept_pairs (newer)",
    """CREATE TRIGGER entry_changed AFTER UPDATE ON entries BEGIN
        INSERT INTO changes (entry_id, retracts) VALUES (new.id, old.status = 'approved' AND (
            new.status != 'approved' OR new.text != old.text OR new.expires_on IS NOT old.expires_on));
    END""",
    """CREATE TRIGGER entry_reworded AFTER UPDATE OF text ON entries WHEN new.text != old.text BEGIN
        INSERT INTO former_texts VALUES (old.id, old.text) ON CONFLICT DO NOTHING;
        DELETE FROM vectors WHERE entry_id = old.id;
        DELETE FROM kept_pairs WHERE older = old.id OR newer = old.id;
    END""",
    """CREATE TRIGGER entry_forgotten AFTER DELETE ON entries BEGIN
        INSERT INTO changes (entry_id, retracts, erases) VALUES (old.id, 1, 1);
        INSERT INTO unfinished_forgets (entry_id, text, quote) VALUES (old.id, old.text, old.quote);
        INSERT INTO unfinished_forgets (entry_id, text) SELECT entry_id, text FROM former_texts WHERE entry_id = old.id;
        DELETE FROM former_texts WHERE entry_id = old.id;
        DELETE FROM vectors WHERE entry_id = old.id;
        DELETE FROM kept_pairs WHERE older = old.id OR newer = old.id;
    END""",
)

MIGRATIONS = [_CREATE_ENTRIES, _DATE_ENTRIES_AND_TRACK_FORGETS]

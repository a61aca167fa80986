"""The tables. Step n of `MIGRATIONS` takes a study from version n to n + 1; a released step is never changed."""

APPLICATION = 0x44594144

_HISTORY = ("revisions", "ratings", "visits", "blind_codes")

_FIRST = (
    """CREATE TABLE conversations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE,
        family_key TEXT NOT NULL, details TEXT NOT NULL, files TEXT NOT NULL, digest TEXT NOT NULL,
        heard INTEGER NOT NULL, stamp TEXT NOT NULL DEFAULT '', read_with TEXT NOT NULL DEFAULT '{}',
        revision INTEGER NOT NULL DEFAULT 0, method TEXT NOT NULL DEFAULT '', run_key TEXT NOT NULL DEFAULT '',
        problem TEXT NOT NULL DEFAULT '', summary TEXT NOT NULL DEFAULT '{}', findings TEXT NOT NULL DEFAULT '{}')""",
    "CREATE INDEX by_family ON conversations (family_key)",
    """CREATE TABLE revisions (
        conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE, number INTEGER NOT NULL,
        who TEXT NOT NULL, at TEXT NOT NULL, action TEXT NOT NULL, undo_to INTEGER, state TEXT NOT NULL,
        PRIMARY KEY (conversation, number))""",
    """CREATE TABLE units (
        conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE, key REAL NOT NULL,
        added INTEGER NOT NULL, removed INTEGER, speaker TEXT NOT NULL, text TEXT NOT NULL, start_ms INTEGER,
        end_ms INTEGER, line INTEGER, code TEXT, coder TEXT, confidence REAL, runner_up TEXT, more TEXT,
        PRIMARY KEY (conversation, key, added)) WITHOUT ROWID""",
    """CREATE TRIGGER units_stay BEFORE UPDATE ON units WHEN old.removed IS NOT NULL OR new.removed IS NULL
        BEGIN SELECT RAISE(ABORT, 'history is append-only'); END""",
    """CREATE TABLE ratings (
        id INTEGER PRIMARY KEY, conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        child TEXT NOT NULL, name TEXT NOT NULL, value REAL, who TEXT NOT NULL, at TEXT NOT NULL, check_id INTEGER)""",
    "CREATE INDEX ratings_by_conversation ON ratings (conversation)",
    """CREATE TABLE visits (
        id INTEGER PRIMARY KEY, visit TEXT NOT NULL, family_key TEXT NOT NULL, content TEXT NOT NULL,
        who TEXT NOT NULL, at TEXT NOT NULL)""",
    """CREATE TABLE checks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        coder TEXT NOT NULL, revision INTEGER NOT NULL, drawn TEXT NOT NULL, finished TEXT, against INTEGER)""",
    """CREATE TABLE blind_codes (
        id INTEGER PRIMARY KEY, check_id INTEGER NOT NULL REFERENCES checks ON DELETE CASCADE, key REAL NOT NULL,
        code TEXT NOT NULL, at TEXT NOT NULL)""",
    "CREATE INDEX blind_by_check ON blind_codes (check_id)",
    "CREATE TABLE models (name TEXT PRIMARY KEY, at TEXT NOT NULL, conversations TEXT NOT NULL, scores TEXT NOT NULL)",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    *(
        f"CREATE TRIGGER {table}_stay BEFORE UPDATE ON {table} BEGIN SELECT RAISE(ABORT, 'history is append-only'); END"
        for table in _HISTORY
    ),
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_FIRST,)

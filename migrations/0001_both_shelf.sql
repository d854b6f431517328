-- Named, versioned, immutable things: models in catalog.db, and datasets in datasets.db.

-- A name outlives its versions, so that a version number is never reused.
CREATE TABLE names (
    name TEXT PRIMARY KEY,
    last_version INTEGER NOT NULL,
    promoted_version INTEGER -- null where the bare name means the newest
) STRICT;

-- A row with no name is being written or deleted. Nothing shows it, and a restart removes it.
CREATE TABLE versions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT,
    version INTEGER,
    created_at TEXT,
    summary TEXT, -- JSON
    UNIQUE (name, version)
) STRICT;

-- A version's contents are numbered records, each cut into pieces of at most a few megabytes.
CREATE TABLE chunks (
    owner INTEGER NOT NULL REFERENCES versions (key),
    record INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (owner, record, piece)
) STRICT;

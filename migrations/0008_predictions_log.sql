-- The prediction log: what each version answered for each id, and what then came true.
-- core/store/prediction_blocks.h describes the blobs. Times are milliseconds since 1970.

-- A catalog restored from an older backup can give an id to another model, so the time is part of the identity.
CREATE TABLE logged_versions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (name, id, created_at)
) STRICT;

CREATE TABLE blocks (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES logged_versions (key),
    first_ms INTEGER NOT NULL,
    last_ms INTEGER NOT NULL,
    count INTEGER NOT NULL,
    filter BLOB NOT NULL
) STRICT;

CREATE INDEX blocks_by_version ON blocks (version);
CREATE INDEX blocks_by_age ON blocks (last_ms);

-- Apart from `blocks`, so that a search through the filters reads none of this.
CREATE TABLE block_records (
    key INTEGER PRIMARY KEY REFERENCES blocks (key) ON DELETE CASCADE,
    times BLOB NOT NULL,
    outputs BLOB NOT NULL,
    ids BLOB NOT NULL
) STRICT;

CREATE TABLE block_outcomes (
    key INTEGER PRIMARY KEY REFERENCES blocks (key) ON DELETE CASCADE,
    outcomes BLOB NOT NULL
) STRICT;

-- A classifier's outcome is the key of one of these. It need not be one of the version's classes.
CREATE TABLE labels (
    key INTEGER PRIMARY KEY,
    version INTEGER NOT NULL REFERENCES logged_versions (key) ON DELETE CASCADE,
    label TEXT NOT NULL,
    UNIQUE (version, label)
) STRICT;

-- Predictions that were answered but could not be recorded.
CREATE TABLE drops (
    version INTEGER NOT NULL REFERENCES logged_versions (key) ON DELETE CASCADE,
    first_ms INTEGER NOT NULL,
    last_ms INTEGER NOT NULL,
    count INTEGER NOT NULL
) STRICT;

CREATE INDEX drops_by_version ON drops (version);
CREATE INDEX drops_by_age ON drops (last_ms);

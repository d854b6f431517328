-- Each time that a model's bare name came to mean another version. Rollback reads the way back from here.
CREATE TABLE promotions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    version INTEGER NOT NULL, -- which may have been deleted since
    at TEXT NOT NULL,
    owner TEXT, -- of the token that asked
    reason TEXT NOT NULL,
    forced INTEGER NOT NULL
) STRICT;

CREATE INDEX promotions_by_name ON promotions (name, id);

-- Earlier promotions left no record, so the version's own time stands in.
INSERT INTO promotions (name, version, at, reason, forced)
SELECT name, version, created_at, 'upgrade', 0 FROM versions JOIN names USING (name) WHERE version = promoted_version;

-- The promoted version is the last of its name to be deleted, and the history goes with it.
CREATE TRIGGER model_deleted AFTER UPDATE OF promoted_version ON names WHEN new.promoted_version IS NULL
BEGIN DELETE FROM promotions WHERE name = new.name; END;

-- Who asked for a job, for the history of the promotion that it may end with.
ALTER TABLE jobs ADD COLUMN owner TEXT;

-- A shadow also scores the rows that are sent with an id to its model's bare name.
ALTER TABLE versions ADD COLUMN shadow INTEGER NOT NULL DEFAULT 0;

CREATE INDEX shadows ON versions (name) WHERE shadow;

CREATE TRIGGER shadow_promoted AFTER UPDATE OF promoted_version ON names
BEGIN UPDATE versions SET shadow = 0 WHERE name = new.name AND version = new.promoted_version AND shadow; END;

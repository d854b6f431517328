-- What replicas watch. The writer touches it every few seconds while Litestream is attached.
CREATE TABLE heartbeat (
    at_ms INTEGER NOT NULL, -- since 1970, by the writer's clock
    changes INTEGER NOT NULL -- moves whenever a reference to a model may have changed its meaning
) STRICT;

INSERT INTO heartbeat VALUES (0, 0);

-- Random, not counted: a writer restored from an older backup must not repeat a value.
CREATE TRIGGER promotion_changed AFTER UPDATE OF promoted_version ON names
BEGIN UPDATE heartbeat SET changes = random(); END;

CREATE TRIGGER version_changed AFTER UPDATE OF name ON versions
BEGIN UPDATE heartbeat SET changes = random(); END;

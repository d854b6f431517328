-- Histograms of the rows that each model was asked to predict. Every row is counted once for each length of period.
CREATE TABLE drift_counts (
    model INTEGER NOT NULL, -- a key of `versions`
    length INTEGER NOT NULL, -- of the period, in seconds
    start INTEGER NOT NULL, -- in seconds since 1970
    counts BLOB NOT NULL,
    UNIQUE (model, length, start)
) STRICT;

CREATE INDEX drift_counts_by_age ON drift_counts (length, start);

CREATE TRIGGER drift_model_deleted AFTER UPDATE OF name ON versions WHEN new.name IS NULL
BEGIN DELETE FROM drift_counts WHERE model = new.key; END;

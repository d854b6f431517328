CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, -- never reused, since the newest job is never deleted
    kind TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    starts INTEGER NOT NULL DEFAULT 0, -- that did not end in a clean stop
    keep_last INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    started_at TEXT,
    finished_at TEXT,
    error TEXT,
    error_code TEXT,
    error_field TEXT,
    request TEXT NOT NULL -- JSON, with datasets as ids
) STRICT;

-- Apart from the jobs, so that listing them reads no large results.
CREATE TABLE job_results (
    job INTEGER PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    model TEXT, -- the id of the model that the job made, whose "fitted" the result leaves out
    result TEXT NOT NULL -- JSON
) STRICT;

-- For people who query the catalog themselves: one row for each model, part and metric.
CREATE VIEW metrics AS
SELECT versions.name, versions.version, part.key AS part, metric.key AS metric, metric.value
FROM versions, json_each(versions.summary, '$.metrics') AS part, json_each(part.value) AS metric
WHERE versions.name IS NOT NULL AND part.type = 'object';

-- What each request with an Idempotency-Key did. A change's receipt is written in the change's own
-- transaction, which is why both databases have the table.
CREATE TABLE receipts (
    key TEXT NOT NULL, -- the caller's scope and account, then the key that it sent
    part INTEGER NOT NULL, -- 0 for the reply; the request's changes count from 1
    fingerprint TEXT NOT NULL, -- of the request
    expires_at INTEGER NOT NULL, -- seconds since 1970
    number INTEGER NOT NULL, -- the reply's status, a job's id, or a version's key
    content BLOB NOT NULL, -- the reply, or a version's id
    PRIMARY KEY (key, part)
) STRICT;

CREATE INDEX receipts_by_expiry ON receipts (expires_at);

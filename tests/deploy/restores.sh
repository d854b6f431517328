#!/usr/bin/env bash
# Restores what Litestream copied from a busy writer, and compares it with the writer's own databases.
# LOAD_SECONDS is how long the writer is busy. INTERVALS is "short", which makes Litestream's races far more
# likely, or "chart".
source tests/deploy/common.sh
files=deploy/helm/fitd/files
export BACKUP_URL=file://$work/backup FITD_DATA=$work/writer

cp $files/litestream.yml "$work"
[ "${INTERVALS:-short}" = chart ] ||
    sed -i '/- path:/a\    monitor-interval: 100ms\n    checkpoint-interval: 200ms' "$work/litestream.yml"
start writer build/fitd
eventually call writer /readyz
start replicate litestream replicate -config "$work/litestream.yml"
rounds=$(python3 tests/deploy/load.py "$(grep -om1 'http://[^ ]*' "$work/writer.log")" "${LOAD_SECONDS:-45}")
wal=$(du -m "$FITD_DATA/datasets.db-wal" | cut -f 1)
stop writer
trained=$(sqlite3 -readonly "$FITD_DATA/catalog.db" "SELECT count(*) FROM jobs WHERE status = 'succeeded'")
stop replicate
backup_equals "$FITD_DATA" || fail "the backup is not the writer's data"
[ "$trained" -gt 0 ] || fail "no job succeeded"
echo "After $rounds uploads and $trained models, the restored databases equal the writer's. Longest WAL: $wal MiB."

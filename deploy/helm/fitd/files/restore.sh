#!/bin/sh
# Before the writer starts: brings back each database that is missing and has a backup.
set -eu
for name in datasets catalog; do
    litestream restore -if-db-not-exists -if-replica-exists -o "$FITD_DATA/$name.db" "$BACKUP_URL/$name"
done

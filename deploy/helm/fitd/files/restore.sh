#!/bin/sh
# Before the writer starts: brings back each database that is missing and has a backup.
set -eu
case $(litestream version) in
*0.5.? | *0.5.1[0-6]) echo "Warning: this Litestream can write a damaged snapshot. Use 0.5.17 or later." >&2 ;;
esac
for name in predictions datasets catalog; do
    litestream restore -if-db-not-exists -if-replica-exists -o "$FITD_DATA/$name.db" "$BACKUP_URL/$name"
done

#!/bin/sh
# Beside a replica: keeps its catalog.db current. Litestream cannot resume on an old copy.
set -eu
rm -f "$FITD_DATA"/catalog.db*
exec litestream restore -f -o "$FITD_DATA/catalog.db" "$BACKUP_URL/catalog"

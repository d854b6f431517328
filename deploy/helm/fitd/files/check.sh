#!/bin/sh
# Proves the backup: restores it into a scratch folder under TMPDIR, and fails unless the copy is sound and recent.
# Arguments go to `fitd check`. The chart's CronJob runs the same two steps.
set -eu
FITD_DATA=$(mktemp -d)
export FITD_DATA
trap 'rm -rf "$FITD_DATA"' EXIT
sh "$(dirname "$0")/restore.sh"
fitd check "$FITD_DATA" --max-lag=600 "$@"

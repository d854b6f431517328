#!/usr/bin/env bash
# Starts fitd, trains on a sample table through curl, and keeps serving until Ctrl-C.
# From the repository's root: docs/examples/demo.sh build/fitd
set -euo pipefail

folder=$(mktemp -d)
"${1:-build/fitd}" --data "$folder/data" >"$folder/log" 2>&1 &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon" || true; rm -rf "$folder"' EXIT
trap 'exit 0' INT TERM

url=
while [ -z "$url" ]; do
    if ! kill -0 "$daemon" 2>/dev/null; then
        cat "$folder/log" >&2
        echo "To use another port: FITD_LISTEN=127.0.0.1:8081 make demo" >&2
        exit 1
    fi
    sleep 0.05
    url=$(grep -om1 'http://[^ ]*' "$folder/log" || true)
done

call() {
    local path=$1
    shift
    curl --silent --show-error --fail-with-body --noproxy '*' \
        ${FITD_TOKEN:+--header "Authorization: Bearer $FITD_TOKEN"} "$@" "$url$path"
}

table=core/data/samples/breast_cancer.csv
call '/v1/datasets?name=cancer' --data-binary "@$table" |
    jq -r '"Uploaded \(.id): \(.rows) rows, \(.columns | length) columns."'

call '/v1/models?wait=60' -d '{"name": "cancer", "dataset": "cancer", "target": "benign", "estimator": "LogisticRegression"}' |
    jq -r '.result | "Trained \(.id), a \(.estimator), on \(.split.train_rows) rows; \(.split.test_rows) were held out."'

printf '\nConfusion matrix of the held-out rows:\n'
call /v1/models/cancer/confusion |
    jq -r '[""] + (.labels | map("predicted \(.)")), ([.labels, .matrix] | transpose[] | ["actual \(.[0])"] + .[1]) | @tsv' |
    expand -t 14

call /v1/models/cancer/roc | jq -r '"\nAUC: \(.auc * 1e4 | round / 1e4)\n"'

echo 'Prediction for the first row:'
head -n 2 "$table" | call /v1/models/cancer/predict --data-binary @- | jq -c '{predictions, classes, probabilities}'

printf '\nfitd is serving on %s, where a browser gets its console. Ctrl-C stops it and discards this data.\n' "$url"
wait "$daemon"

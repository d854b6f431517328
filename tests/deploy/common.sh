#!/usr/bin/env bash
# Sourced by each check: a scratch folder, background programs that end with it, and API calls.
set -euo pipefail
work=$(mktemp -d)
export FITD_TOKEN=token-for-deployment-checks FITD_LISTEN=127.0.0.1:0
declare -A pids

finish() {
    local status=$?
    for name in "${!pids[@]}"; do stop "$name" KILL; done
    [ $status = 0 ] || tail -n 12 "$work"/*.log >&2 || true
    rm -rf "$work"
}
trap finish EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# start NAME COMMAND...
start() {
    "${@:2}" >"$work/$1.log" 2>&1 &
    pids[$1]=$!
}

# stop NAME [SIGNAL]
stop() {
    kill -s "${2:-TERM}" "${pids[$1]}" 2>/dev/null || true
    wait "${pids[$1]}" 2>/dev/null || true
    unset "pids[$1]"
}

eventually() {
    local deadline=$((SECONDS + 90))
    until "$@" >/dev/null 2>&1; do
        [ $SECONDS -lt $deadline ] || fail "never came true: $*"
        sleep 0.1
    done
}

# call NAME PATH [CURL OPTION]...
call() {
    local url
    url=$(grep -om1 'http://[^ ]*' "$work/$1.log")
    curl -sS --fail-with-body --noproxy '*' -H "Authorization: Bearer $FITD_TOKEN" "${@:3}" "$url$2"
}

status_is() {
    [ "$(call "${@:2}" -o /dev/null -w '%{http_code}' 2>/dev/null)" = "$1" ]
}

# train NAME [MORE MEMBERS]
train() {
    call "$1" '/v1/models?wait=60' -o /dev/null \
        -d '{"name": "iris", "dataset": "iris", "target": "species", "estimator": "LogisticRegression"'"${2:-}}"
}

# predicts_with NAME MODEL_ID
predicts_with() {
    call "$1" /v1/models/iris/predict -d '{"rows": [[5.1, 3.5, 1.4, 0.2]]}' |
        jq -en --arg id "$2" 'input | .model == $id and .predictions == ["setosa"]' >/dev/null
}

# backup_equals FOLDER: the backup at BACKUP_URL restores, is sound, and has the same content as the folder.
backup_equals() {
    local name copy=$work/restored
    for name in catalog datasets; do
        rm -f "$copy".db*
        litestream restore -o "$copy.db" "$BACKUP_URL/$name" || return
        [ "$(sqlite3 "$copy.db" 'PRAGMA integrity_check')" = ok ] || { echo "$name is damaged" >&2 && return 1; }
        [ "$(sqlite3 "$copy.db" .sha3sum)" = "$(sqlite3 -readonly "$1/$name.db" .sha3sum)" ] ||
            { echo "$name differs from the writer's" >&2 && return 1; }
    done
}

main_job() {
    eventually call "$1" /readyz
    call "$1" '/v1/datasets?name=iris' -o /dev/null --data-binary @core/data/samples/iris.csv
    train "$1"
    predicts_with "$1" iris@1 || fail "$1 does not predict"
}

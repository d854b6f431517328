#!/usr/bin/env bash
# A writer, Litestream with a file replica, and two followers, run by the chart's own scripts.
source tests/deploy/common.sh
files=deploy/helm/fitd/files
export BACKUP_URL=file://$work/backup

replicate() {
    start replicate env FITD_DATA="$work/writer" litestream replicate -config $files/litestream.yml
}

start_writer() {
    mkdir -p "$work/writer"
    FITD_DATA=$work/writer sh $files/restore.sh >"$work/restore.log" 2>&1
    replicate
    start writer build/fitd --data "$work/writer"
    eventually call writer /readyz
}

follow() {
    mkdir -p "$work/$1"
    start "follow-$1" env FITD_DATA="$work/$1" sh $files/follow.sh
}

backup_has() {
    rm -f "$work/probe.db"*
    litestream restore -o "$work/probe.db" "$BACKUP_URL/$1" &&
        [ "$(sqlite3 "$work/probe.db" "SELECT count(*) FROM versions WHERE name = '$2' AND version = $3")" = 1 ]
}

start_writer
main_job writer
eventually backup_has catalog iris 1
for replica in one two; do
    start $replica build/fitd --replica --max-lag 8 --data "$work/$replica"
    eventually status_is 503 $replica /readyz
    follow $replica
done
for replica in one two; do
    eventually call $replica /readyz
    predicts_with $replica iris@1 || fail "replica $replica does not predict"
    status_is 405 $replica /v1/models -d '{}' || fail "replica $replica took a write"
    call $replica /v1/models/iris/roc -o /dev/null
done

train writer ', "promote": true'
promoted_at=$(date +%s%3N)
eventually predicts_with one iris@2
eventually predicts_with two iris@2
echo "A promotion reached both replicas in $(($(date +%s%3N) - promoted_at)) ms."

stop follow-two KILL
call writer /v1/models/iris@1/promote -X POST -o /dev/null
eventually predicts_with one iris@1
eventually status_is 503 two /readyz
predicts_with two iris@2 || fail "a stale replica stopped predicting"
follow two
eventually call two /readyz
eventually predicts_with two iris@1
echo "A replica went unready when its follower was killed, and caught up afterwards."

# Enough writing for Litestream to checkpoint both databases many times while fitd is busy.
awk 'BEGIN { print "a,b"; for (i = 0; i < 500000; i++) print rand() "," rand() }' >"$work/large.csv"
for _ in $(seq 40); do
    call writer '/v1/datasets?name=large&keep_last=2' -o /dev/null --data-binary "@$work/large.csv"
    call writer '/v1/models?wait=60&keep_last=2' -o /dev/null \
        -d '{"name": "large", "dataset": "large", "target": "b", "estimator": "Ridge"}'
    call one /v1/models -o /dev/null
done
eventually backup_has datasets large 40
eventually backup_has catalog large 40

# While Litestream is away, the writer checkpoints for itself. Litestream must notice that when it is back.
stop replicate
call writer /v1/datasets/large@39 -X DELETE
[ ! -s "$work/writer/datasets.db-wal" ] || fail "the WAL was kept for a Litestream that has gone"
call writer '/v1/datasets?name=meanwhile' -o /dev/null --data-binary @core/data/samples/iris.csv
replicate
eventually backup_has datasets meanwhile 1
stop writer
stop replicate
backup_equals "$work/writer" || fail "the backup is not the writer's data"
start_writer
echo "The backup equals the writer's data, after Litestream was away for a while."

check_backup() {
    PATH=$PWD/build:$PATH sh $files/check.sh "$@" >"$work/check.log" 2>&1
}

check_backup || fail "the check refuses a good backup"
! BACKUP_URL=file://$work/nothing check_backup || fail "the check passes with no backup"
stop writer KILL
cp -r "$work/backup" "$work/spoiled"
sleep 2
! check_backup --max-lag=1 || fail "the check passes a stale backup"
find "$work/spoiled/datasets" -name '*.ltx' -exec truncate -s -100 {} +
! BACKUP_URL=file://$work/spoiled check_backup || fail "the check passes a damaged backup"
echo "The restore check passes the backup, and fails one that is absent, stale or damaged."

stop replicate KILL
for name in catalog datasets; do
    [ "$(sqlite3 "$work/writer/$name.db" 'PRAGMA integrity_check')" = ok ] || fail "$name.db is damaged"
done
rm -r "$work/writer"
start_writer
predicts_with writer iris@1 || fail "the restored writer does not predict"
call writer /v1/datasets/large@40/rows -o /dev/null
train writer ', "promote": true'
eventually predicts_with one iris@3
eventually predicts_with two iris@3
echo "The writer came back from a wiped disk, and both replicas follow it again."

#!/usr/bin/env bash
# A writer, NATS, two workers and a replica, through kills and a partition. All run in network namespaces made here:
# the worker "far" in one, and the rest in another, joined by a virtual cable.
[ "${1:-}" = inside ] || exec unshare --net bash "$0" inside
source tests/deploy/common.sh
files=deploy/helm/fitd/files
near=192.0.2.1
export BACKUP_URL=file://$work/backup FITD_WORKER_TOKEN=token-for-the-workers-only PATH=$PATH:/usr/sbin
queue=(--queue "nats://$near:4222")

has_own_network() {
    [ "$(readlink "/proc/$1/ns/net")" != "$(readlink /proc/self/ns/net)" ]
}

start namespace unshare --net sleep infinity
eventually has_own_network "${pids[namespace]}"
afar=(nsenter --target "${pids[namespace]}" --net)
ip link set lo up
ip link add near type veth peer name far netns "${pids[namespace]}"
ip address add $near/30 dev near
ip link set near up
"${afar[@]}" ip address add 192.0.2.2/30 dev far
"${afar[@]}" ip link set far up

start_nats() {
    start nats nats-server -js -a $near -sd "$work/nats"
}

start_writer() {
    start writer build/fitd "${queue[@]}" --queue-timeout 2 --workers 0 --listen $near:8080 --data "$work/writer"
    eventually call writer /readyz
}

# start_worker NAME [COMMAND PREFIX]...
start_worker() {
    start "$1" "${@:2}" env -u FITD_TOKEN build/fitd work "${queue[@]}" --writer http://$near:8080 --workers 1 --name "$1"
}

start_nats
start_writer
start_worker near
start_worker far "${afar[@]}"
start replicate env FITD_DATA="$work/writer" litestream replicate -config $files/litestream.yml
main_job writer
stop writer # so that it stores the count of its own prediction
start_writer
mkdir "$work/replica"
eventually litestream restore -o "$work/probe.db" "$BACKUP_URL/catalog"
start follow env FITD_DATA="$work/replica" sh $files/follow.sh
start replica build/fitd --replica "${queue[@]}" --data "$work/replica"
eventually call replica /v1/models/iris

awk 'BEGIN { print "a,b,c,y"; for (i = 0; i < 6000; i++) print rand() "," rand() "," rand() "," rand() }' >"$work/noise.csv"
search='{"kind": "search", "name": "forest", "dataset": "noise", "target": "y", "estimator": "RandomForestRegressor",
    "params": {"n_estimators": 30}, "grid": {"min_samples_leaf": [2, 3, 4, 5, 6, 7, 8, 9]}}'
scores='[.result.candidates[].score, .result.model.metrics]'
start alone build/fitd --data "$work/alone"
eventually call alone /readyz
for daemon in alone writer; do call $daemon '/v1/datasets?name=noise' -o /dev/null --data-binary "@$work/noise.csv"; done
expected=$(call alone '/v1/analyses?wait=300' -d "$search" | jq -c "$scores")
stop alone

job_has() {
    call writer "/v1/jobs/$job" | jq -e "$1"
}

searches=0
# survives DESCRIPTION COMMAND: runs the command once both workers are in the middle of a search.
survives() {
    job=$(call writer /v1/analyses -d "$search" | jq -r .id)
    eventually job_has '.progress > 0.05 and (.ran_on | length) == 2'
    job_has '.status == "running"' >/dev/null || fail "the search ended before $1"
    "$2"
    [ "$(call writer "/v1/jobs/$job?wait=120" | jq -c "$scores")" = "$expected" ] || fail "another result after $1"
    searches=$((searches + 1))
    [ "$(call writer /v1/models/forest@latest | jq .version)" = $searches ] || fail "not one model after $1"
    echo "A search gave the same result, and one model, after $1."
}

kill_worker() {
    stop near KILL
    eventually grep 'A worker vanished' "$work/writer.log"
    start_worker near
}

kill_nats() {
    stop nats KILL
    ask_replica
    sleep 3
    start_nats
}

wipe_nats() {
    stop nats KILL
    ask_replica
    rm -r "$work/nats"
    start_nats
}

kill_writer() {
    stop writer KILL
    ask_replica
    start_writer
}

partition() {
    "${afar[@]}" ip link set far down
    eventually job_has '.status == "succeeded"'
    "${afar[@]}" ip link set far up
}

# The replica answers one request with an id while NATS or the writer is down, and the writer must come to have them all.
answered=0
ask_replica() {
    answered=$((answered + 1))
    printf 'id,sepal_length,sepal_width,petal_length,petal_width\n%s,5.1,3.5,1.4,0.2\n' $answered |
        call replica '/v1/models/iris/predict?id=id' -o /dev/null --data-binary @-
}

writer_has() {
    call writer "/v1/models/iris/$1" | jq -e "$2 == $3"
}

survives "a worker was killed" kill_worker
survives "NATS was killed" kill_nats
eventually writer_has drift .rows $((1 + answered))
survives "NATS lost its disk" wipe_nats
survives "the writer was killed" kill_writer
survives "a worker was cut off" partition
survives "that worker came back" true
eventually call replica "/v1/models/forest@$searches"
eventually writer_has 'metrics?on=live' .recorded $answered
eventually writer_has drift .rows $((1 + answered)) # main_job asked the writer itself once
echo "The replica's prediction records and drift counts reached the writer."

stop far
job=$(call writer /v1/models -d '{"dataset": "noise", "target": "y", "estimator": "SGDRegressor",
    "params": {"max_iter": 1e9, "tol": null}}' | jq -r .id)
stop near
for victim in 1 2 3 4 5; do
    start_worker victim$victim
    eventually job_has ".ran_on | index(\"victim$victim\")"
    stop victim$victim KILL
done
eventually job_has '.status == "failed" and (.error | contains("5 workers died"))'
echo "A job was failed after five workers died with it."

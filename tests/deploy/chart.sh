#!/usr/bin/env bash
# The chart and the KServe runtime against a real kube-apiserver. No pods run.
source tests/deploy/common.sh
chart=deploy/helm/fitd
port=$((20000 + RANDOM % 10000))
everything=(--set 'litestream.enabled=true,litestream.url=s3://bucket/fitd,litestream.existingSecret=keys'
    --set 'replicas.count=2,replicas.autoscaling.enabled=true'
    --set 'queue.url=nats://127.0.0.1:1,queue.existingSecret=login,queue.filesSecret=files,workers.count=1'
    --set 'ingress.enabled=true,ingress.host=a.example,ingress.replicaHost=b.example,ingress.tlsSecret=tls')

openssl genrsa -out "$work/key.pem" 2048 2>/dev/null
echo "$FITD_TOKEN,admin,admin,system:masters" >"$work/users.csv"
start etcd etcd --data-dir "$work/etcd" --listen-peer-urls "http://127.0.0.1:$((port + 2))" \
    --listen-client-urls "http://127.0.0.1:$((port + 1))" --advertise-client-urls "http://127.0.0.1:$((port + 1))"
start apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$((port + 1))" --cert-dir "$work/certificates" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port $port --endpoint-reconciler-type none \
    --token-auth-file "$work/users.csv" --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer fitd \
    --service-account-key-file "$work/key.pem" --service-account-signing-key-file "$work/key.pem"
export KUBECONFIG=$work/kubeconfig NO_PROXY=127.0.0.1
{
    kubectl config set-cluster local --server "https://127.0.0.1:$port" --insecure-skip-tls-verify
    kubectl config set-credentials admin --token "$FITD_TOKEN"
    kubectl config set-context local --cluster local --user admin --namespace fitd
    kubectl config use-context local
} >/dev/null
eventually kubectl get --raw /readyz
kubectl create namespace fitd
kubectl create serviceaccount default
kubectl label namespace fitd pod-security.kubernetes.io/warn=restricted

accepted() {
    kubectl apply --dry-run=server --warnings-as-errors -f -
}

helm lint --strict --quiet $chart
helm template fitd $chart | accepted
helm template fitd $chart "${everything[@]}" | accepted
! helm template fitd $chart | sed 's/allowPrivilegeEscalation: false/allowPrivilegeEscalation: true/' |
    accepted >/dev/null 2>&1 || fail "a privileged pod was accepted, so these checks prove nothing"
! helm template fitd $chart --set replicas.count=1 >/dev/null 2>&1 || fail "replicas were allowed without Litestream"

tokens() {
    kubectl get secret fitd-tokens -o jsonpath='{.data.tokens}' | base64 -d
}

helm install fitd $chart >/dev/null
tokens >"$work/tokens"
helm upgrade fitd $chart "${everything[@]}" >/dev/null
tokens | cmp - "$work/tokens" || fail "an upgrade changed the token"

# arguments_of RESOURCE PATH: the first container's, with its mounts moved into the scratch folder.
arguments_of() {
    kubectl get "$1" -o json | jq -r "$2.containers[0].args[]" |
        sed -E "s,/(etc/fitd|mnt),$work,; s/\{\{\.Name\}\}/iris/"
}

mapfile -t arguments < <(arguments_of statefulset/fitd .spec.template.spec)
start writer build/fitd "${arguments[@]}" --data "$work/writer"
FITD_TOKEN=$(cut -d ' ' -f 2 "$work/tokens") main_job writer
mapfile -t arguments < <(arguments_of deployment/fitd-replica .spec.template.spec)
start replica build/fitd "${arguments[@]}" --data "$work/replica"
eventually status_is 405 replica /v1/models -d '{}'

mapfile -t arguments < <(arguments_of cronjob/fitd-check .spec.jobTemplate.spec.template.spec)
build/fitd "${arguments[@]/#\/data/$work/writer}" || fail "the backup check refuses a sound folder"
! build/fitd "${arguments[@]/#\/data/$work/replica}" 2>/dev/null || fail "the backup check passes an empty folder"
helm template fitd $chart "${everything[@]}" --set litestream.check.prometheusRule=true |
    grep -F 'last_successful_time{namespace="fitd", cronjob="fitd-check"}' >/dev/null || fail "the alert misses the check"

# define GROUP KIND: KEDA's and KServe's own definitions are not to hand, so schemaless ones stand in.
define() {
    kubectl apply -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${2,,}s.$1}
spec:
  group: $1
  scope: Namespaced
  names: {kind: $2, plural: ${2,,}s}
  versions:
    - {name: v1alpha1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
END
    kubectl wait --for condition=established "crd/${2,,}s.$1"
}

worker_token() {
    kubectl get secret fitd-worker -o jsonpath='{.data.token}'
}

define keda.sh ScaledObject
before=$(worker_token)
helm upgrade fitd $chart "${everything[@]}" \
    --set writer.trains=false,workers.autoscaling.enabled=true,workers.autoscaling.natsMonitor=nats:8222 >/dev/null
[ "$(worker_token)" = "$before" ] || fail "an upgrade changed the workers' token"

# A worker with the chart's arguments trains for such a writer, and NATS shows the backlog that the autoscaler names.
start nats env PATH="$PATH:/usr/sbin" nats-server -js -a 127.0.0.1 -p $((port + 3)) -m $((port + 4)) -sd "$work/nats"
cluster=(env FITD_QUEUE="nats://127.0.0.1:$((port + 3))" FITD_WORKER_TOKEN="$before")
mapfile -t arguments < <(arguments_of statefulset/fitd .spec.template.spec)
start idle "${cluster[@]}" build/fitd "${arguments[@]}" --data "$work/idle"
eventually call idle '/v1/datasets?name=iris' --data-binary @core/data/samples/iris.csv
call idle /v1/models -o /dev/null -d '{"name": "iris", "dataset": "iris", "target": "species", "estimator": "SVC"}'
backlog_is() {
    curl -s --noproxy '*' "http://127.0.0.1:$((port + 4))/jsz?consumers=true" |
        jq -e --argjson named "$(kubectl get scaledobject/fitd-worker -o json | jq '.spec.triggers[0].metadata')" \
            '.account_details[] | select(.name == $named.account).stream_detail[] | select(.name == $named.stream)
            | .consumer_detail[] | select(.name == $named.consumer) | .num_pending + .num_ack_pending == '"$1"
}
eventually backlog_is 1
mapfile -t arguments < <(arguments_of deployment/fitd-worker .spec.template.spec)
start worker "${cluster[@]}" build/fitd "${arguments[@]}" --writer "$(grep -om1 'http://[^ ]*' "$work/idle.log")"
eventually predicts_with idle iris@1
eventually backlog_is 0

define serving.kserve.io ServingRuntime
eventually kubectl apply -f deploy/kserve-runtime.yaml
kubectl get servingruntime/fitd -o json |
    jq '{apiVersion: "v1", kind: "Pod", metadata: {name: "predictor"}, spec: .spec | {containers, volumes}}' | accepted
mkdir "$work/models"
call writer /v1/models/iris/export -o "$work/models/model.fitd"
mapfile -t arguments < <(arguments_of servingruntime/fitd .spec)
start predictor build/fitd "${arguments[@]}"
eventually call predictor /v2/models/iris/ready

docker-compose -f deploy/compose.yaml --profile cluster config --quiet

#!/usr/bin/env bash
# The chart and the KServe runtime against a real kube-apiserver. No pods run.
source tests/deploy/common.sh
chart=deploy/helm/fitd
port=$((20000 + RANDOM % 10000))
everything=(--set 'litestream.enabled=true,litestream.url=s3://bucket/fitd,litestream.existingSecret=keys'
    --set 'replicas.count=2,replicas.autoscaling.enabled=true'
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

# KServe's own definition is not to hand, so a schemaless one holds the runtime, and its pod is checked.
kubectl apply -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servingruntimes.serving.kserve.io}
spec:
  group: serving.kserve.io
  scope: Namespaced
  names: {kind: ServingRuntime, plural: servingruntimes}
  versions:
    - {name: v1alpha1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
END
eventually kubectl apply -f deploy/kserve-runtime.yaml
kubectl get servingruntime/fitd -o json |
    jq '{apiVersion: "v1", kind: "Pod", metadata: {name: "predictor"}, spec: .spec | {containers, volumes}}' | accepted
mkdir "$work/models"
call writer /v1/models/iris/export -o "$work/models/model.fitd"
mapfile -t arguments < <(arguments_of servingruntime/fitd .spec)
start predictor build/fitd "${arguments[@]}"
eventually call predictor /v2/models/iris/ready

docker-compose -f deploy/compose.yaml config --quiet

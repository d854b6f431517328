{{- $role := list . "worker" }}
{{- $name := printf "%s-worker" (include "fitd.name" .) }}
{{- if and .Values.queue.url (not .Values.workers.existingTokenSecret) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  token: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" (randAlphaNum 40 | b64enc) }}
{{- end }}
{{- with .Values.workers }}
{{- if or .count .autoscaling.enabled }}
{{- if not $.Values.queue.url }}
{{- fail "Workers get their work through NATS: set queue.url." }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "fitd.labels" $role | nindent 4 }}
spec:
  {{- if not .autoscaling.enabled }}
  replicas: {{ .count }}
  {{- end }}
  selector:
    matchLabels: {{- include "fitd.labels" $role | nindent 6 }}
  template:
    metadata:
      labels: {{- include "fitd.labels" $role | nindent 8 }}
    spec:
      {{- include "fitd.podSettings" (list $ .) | nindent 6 }}
      containers:
        - name: fitd
          {{- include "fitd.image" $ | nindent 10 }}
          args:
            - work
            - --writer=http://{{ include "fitd.name" $ }}:8080
          {{- include "fitd.environment" $role | nindent 10 }}
          resources: {{ toJson .resources }}
          {{- include "fitd.confinement" $ | nindent 10 }}
      {{- with $.Values.queue.filesSecret }}
          volumeMounts:
            - {name: queue, mountPath: /etc/fitd-queue, readOnly: true}
      volumes:
        - {name: queue, secret: {secretName: {{ quote . }}}}
      {{- end }}
{{- if .autoscaling.enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .count }}
  maxReplicaCount: {{ .autoscaling.maxCount }}
  pollingInterval: 5
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: {{ required "Set workers.autoscaling.natsMonitor." .autoscaling.natsMonitor | quote }}
        account: {{ quote .autoscaling.natsAccount }}
        stream: {{ $.Values.queue.name }}-tasks
        consumer: workers
        lagThreshold: {{ quote .autoscaling.tasksPerWorker }}
{{- end }}
{{- end }}
{{- end }}

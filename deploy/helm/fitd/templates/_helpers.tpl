{{- define "fitd.name" -}}
{{ (contains "fitd" .Release.Name) | ternary .Release.Name (printf "%s-fitd" .Release.Name) | trunc 44 | trimSuffix "-" }}
{{- end }}

{{- define "fitd.tokenSecret" -}}
{{ .Values.existingTokenSecret | default (printf "%s-tokens" (include "fitd.name" .)) }}
{{- end }}

{{/* These take a list: the root context, then the component, such as "writer". */}}

{{- define "fitd.labels" -}}
app.kubernetes.io/name: fitd
app.kubernetes.io/instance: {{ (index . 0).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "fitd.environment" -}}
{{- $root := index . 0 }}
{{- $queue := $root.Values.queue -}}
env:
  {{- if $queue.url }}
  {{- if $queue.existingSecret }}
  - {name: NATS_LOGIN, valueFrom: {secretKeyRef: {name: {{ quote $queue.existingSecret }}, key: login}}}
  {{- end }}
  - {name: FITD_QUEUE, value: {{ $queue.url | replace "://" (empty $queue.existingSecret | ternary "://" "://$(NATS_LOGIN)@") | quote }}}
  - {name: FITD_QUEUE_NAME, value: {{ quote $queue.name }}}
  {{- if ne (index . 1) "replica" }}
  {{- $secret := $root.Values.workers.existingTokenSecret | default (printf "%s-worker" (include "fitd.name" $root)) }}
  - {name: FITD_WORKER_TOKEN, valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: token}}}
  {{- end }}
  {{- end }}
  {{- range $name, $value := $root.Values.env }}
  - {name: {{ quote $name }}, value: {{ quote $value }}}
  {{- end }}
{{- end }}

{{- define "fitd.pod" -}}
{{- $root := index . 0 }}
{{- $writer := eq (index . 1) "writer" }}
{{- $values := $writer | ternary $root.Values.writer $root.Values.replicas -}}
metadata:
  labels: {{- include "fitd.labels" . | nindent 4 }}
spec:
  {{- include "fitd.podSettings" (list $root $values) | nindent 2 }}
  {{- if $root.Values.litestream.enabled }}
  # As a sidecar, Litestream stops after fitd does, and so sends its last writes.
  initContainers:
    {{- if $writer }}
    - name: restore
      command: [sh, /etc/litestream/restore.sh]
      {{- include "fitd.litestream" $root | nindent 6 }}
    - name: replicate
      command: [litestream, replicate, -config, /etc/litestream/litestream.yml]
    {{- else }}
    - name: follow
      command: [sh, /etc/litestream/follow.sh]
    {{- end }}
      restartPolicy: Always
      {{- include "fitd.litestream" $root | nindent 6 }}
  {{- end }}
  containers:
    - name: fitd
      {{- include "fitd.image" $root | nindent 6 }}
      args:
        - --tokens=/etc/fitd/tokens
        - --stop-delay=5
        {{- if not $writer }}
        - --replica
        - --max-lag={{ $values.maxLagSeconds }}
        {{- end }}
        {{- if and $writer (not $values.trains) }}
        - --workers=0
        {{- end }}
      {{- include "fitd.environment" . | nindent 6 }}
      ports:
        - {name: http, containerPort: 8080}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 1
        failureThreshold: 600
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 2
        timeoutSeconds: 2
      resources: {{ toJson $values.resources }}
      {{- include "fitd.confinement" . | nindent 6 }}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tokens, mountPath: /etc/fitd, readOnly: true}
        {{- if $root.Values.queue.filesSecret }}
        - {name: queue, mountPath: /etc/fitd-queue, readOnly: true}
        {{- end }}
  volumes:
    {{- with $root.Values.queue.filesSecret }}
    - {name: queue, secret: {secretName: {{ quote . }}}}
    {{- end }}
    - name: tokens
      secret: {secretName: {{ include "fitd.tokenSecret" $root }}}
    {{- if $root.Values.litestream.enabled }}
    {{- include "fitd.litestreamVolumes" $root | nindent 4 }}
    {{- end }}
    {{- if not $writer }}
    - name: data
      emptyDir: {}
    {{- end }}
{{- end }}

{{/* This takes a list: the root context, then the values that say where the pod may run. */}}
{{- define "fitd.podSettings" -}}
{{- $root := index . 0 }}
{{- $values := index . 1 -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: 60
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson $root.Values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
{{- end }}

{{- define "fitd.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "fitd.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .Values.writer.storageClassName }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ .Values.writer.storage }}}
{{- end }}

{{- define "fitd.litestreamVolumes" -}}
- name: litestream
  configMap: {name: {{ include "fitd.name" . }}-litestream}
- name: scratch
  emptyDir: {}
{{- end }}

{{- define "fitd.confinement" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "fitd.litestream" -}}
image: {{ quote .Values.litestream.image }}
env:
  - {name: FITD_DATA, value: /data}
  - {name: BACKUP_URL, value: {{ required "Set litestream.url." .Values.litestream.url | trimSuffix "/" | quote }}}
{{- with .Values.litestream.existingSecret }}
envFrom:
  - secretRef: {name: {{ quote . }}}
{{- end }}
resources: {{ toJson .Values.litestream.resources }}
{{ include "fitd.confinement" . }}
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: scratch, mountPath: /tmp}
  - {name: litestream, mountPath: /etc/litestream, readOnly: true}
{{- end }}

{{- define "fitd.service" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fitd.name" (index . 0) }}{{ if eq (index . 1) "replica" }}-replica{{ end }}
  labels: {{- include "fitd.labels" . | nindent 4 }}
spec:
  selector: {{- include "fitd.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}

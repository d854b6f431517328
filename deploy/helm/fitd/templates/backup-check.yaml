{{- $role := list . "backup-check" }}
{{- $name := printf "%s-check" (include "fitd.name" .) }}
{{- $check := .Values.litestream.check }}
{{- if and .Values.litestream.enabled $check.enabled }}
# Restores the backup as a new writer would, and fails unless the copy is sound and recent.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  labels: {{- include "fitd.labels" $role | nindent 4 }}
spec:
  schedule: {{ quote $check.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1 # a restore can meet a file that Litestream has just compacted away
      activeDeadlineSeconds: {{ int $check.timeoutSeconds }}
      template:
        metadata:
          labels: {{- include "fitd.labels" $role | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "fitd.podSettings" (list . .Values.writer) | nindent 10 }}
          initContainers:
            - name: restore
              command: [sh, /etc/litestream/restore.sh]
              {{- include "fitd.litestream" . | nindent 14 }}
          containers:
            - name: check
              {{- include "fitd.image" . | nindent 14 }}
              args: [check, /data, --max-lag={{ int $check.maxAgeSeconds }}]
              resources: {{ toJson .Values.litestream.resources }}
              {{- include "fitd.confinement" . | nindent 14 }}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            {{- include "fitd.litestreamVolumes" . | nindent 12 }}
            - name: data
              ephemeral:
                volumeClaimTemplate:
                  spec: {{- include "fitd.claim" . | nindent 20 }}
{{- if $check.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- include "fitd.labels" $role | nindent 4 }}
spec:
  groups:
    - name: {{ $name }}
      rules:
        {{- $job := printf "{namespace=%q, cronjob=%q}" .Release.Namespace $name }}
        - alert: FitdBackupUnproven
          # A check that has never passed counts from when it was created.
          expr: |
            time() - (max(kube_cronjob_status_last_successful_time{{ $job }})
              or max(kube_cronjob_created{{ $job }})) > {{ int $check.alertAfterSeconds }}
          labels: {severity: critical}
          annotations:
            summary: The backup of {{ include "fitd.name" . }} has not passed its restore check. See the logs of {{ $name }}.
{{- end }}
{{- end }}

{{- if not (or .Values.writer.trains .Values.queue.url) }}
{{- fail "A writer that does not train needs workers: set queue.url." }}
{{- end }}
{{- $role := list . "writer" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "fitd.name" . }}
  labels: {{- include "fitd.labels" $role | nindent 4 }}
spec:
  replicas: 1 # a data folder has one writer
  serviceName: {{ include "fitd.name" . }}
  selector:
    matchLabels: {{- include "fitd.labels" $role | nindent 6 }}
  template: {{- include "fitd.pod" $role | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec: {{- include "fitd.claim" . | nindent 8 }}
---
{{ include "fitd.service" $role }}

{{- $role := list . "replica" }}
{{- $name := printf "%s-replica" (include "fitd.name" .) }}
{{- with .Values.replicas }}
{{- if and .autoscaling.enabled (not .count) }}
{{- fail "Autoscaling needs a replicas.count of 1 or more." }}
{{- end }}
{{- if .count }}
{{- if not $.Values.litestream.enabled }}
{{- fail "Replicas follow the writer through Litestream: set litestream.enabled and litestream.url." }}
{{- end }}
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
  template: {{- include "fitd.pod" $role | nindent 4 }}
---
{{ include "fitd.service" $role }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "fitd.labels" $role | nindent 6 }}
{{- if .autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ .count }}
  maxReplicas: {{ .autoscaling.maxCount }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .autoscaling.targetCPUPercent }}}
{{- end }}
{{- end }}
{{- end }}

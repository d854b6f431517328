{{- if .Values.litestream.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fitd.name" . }}-litestream
data: {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
{{- end }}

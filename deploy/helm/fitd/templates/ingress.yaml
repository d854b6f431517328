{{- $name := include "fitd.name" . }}
{{- with .Values.ingress }}
{{- if .enabled }}
{{- $services := dict (required "Set ingress.host." .host) $name }}
{{- if and .replicaHost $.Values.replicas.count }}
{{- $_ := set $services .replicaHost (printf "%s-replica" $name) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: {{ keys $services | sortAlpha | toJson }}
  {{- end }}
  rules:
    {{- range $host, $service := $services }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $service }}, port: {name: http}}
    {{- end }}
{{- end }}
{{- end }}

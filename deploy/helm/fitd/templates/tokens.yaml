{{- if not .Values.existingTokenSecret }}
{{- $name := include "fitd.tokenSecret" . }}
{{- $fresh := printf "write %s admin\n" (randAlphaNum 40) | b64enc -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  tokens: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "tokens" $fresh }}
{{- end }}

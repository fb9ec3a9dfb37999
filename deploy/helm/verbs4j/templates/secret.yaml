{{- if not .Values.tokenSecret }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace (include "verbs4j.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "verbs4j.name" . }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
data:
  # An upgrade keeps the token, so that old and new monitors still admit each other.
  token: {{ dig "data" "token" (randAlphaNum 32 | b64enc) $earlier | quote }}
{{- end }}

{{- if eq .Values.mode "cluster" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "verbs4j.name" . }}-{{ .Release.Revision }}
  labels:
    {{- include "verbs4j.labels" . | nindent 4 }}
    app.kubernetes.io/component: runner
  annotations: {{- include "verbs4j.jobAnnotations" . | nindent 4 }}
spec: {{- include "verbs4j.runnerJob" . | nindent 2 }}
{{- end }}

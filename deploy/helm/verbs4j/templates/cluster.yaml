{{- if eq .Values.mode "cluster" }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each 'helm upgrade' makes a new one.
  name: {{ include "verbs4j.name" . }}-{{ .Release.Revision }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
spec: {{- include "verbs4j.fabricJob" . | nindent 2 }}
{{- end }}

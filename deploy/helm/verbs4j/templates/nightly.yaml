{{- if eq .Values.mode "nightly" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "verbs4j.name" . }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.schedule }}
  timeZone: {{ quote .Values.timeZone }}
  concurrencyPolicy: Forbid
  # A run that was missed must not start in the middle of the day.
  startingDeadlineSeconds: 3600
  # A finished Job keeps a pod for each node.
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        {{- include "verbs4j.labels" . | nindent 8 }}
        app.kubernetes.io/component: runner
    spec: {{- include "verbs4j.runnerJob" . | nindent 6 }}
{{- end }}

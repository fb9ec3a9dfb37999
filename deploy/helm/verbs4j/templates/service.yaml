{{- if ne .Values.mode "monitor" }}
# It gives the test's pods the DNS names by which they find each other.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "verbs4j.name" . }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "verbs4j.labels" . | nindent 4 }}
  ports:
    - {name: control, port: 18515}
{{- end }}

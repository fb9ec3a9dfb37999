# It gives the pods the DNS names by which they find each other.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "verbs4j.name" . }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: {{ ne .Values.mode "monitor" }}
  selector: {{- include "verbs4j.labels" . | nindent 4 }}
  ports:
    {{- if eq .Values.mode "monitor" }}
    - {name: control, port: 18516}
    - {name: metrics, port: 18517}
    {{- else }}
    - {name: control, port: 18515}
    {{- end }}

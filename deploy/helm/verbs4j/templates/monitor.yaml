{{- if eq .Values.mode "monitor" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "verbs4j.name" . }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "verbs4j.labels" . | nindent 6 }}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    {{- include "verbs4j.pod" (dict "root" . "component" "monitor") | nindent 4 }}
      containers:
        - name: verbs4j
          {{- include "verbs4j.container" . | nindent 10 }}
          command: [verbs4j, monitor]
          args:
            - --discover={{ include "verbs4j.name" . }}
            - --token-file=/token/token
            - --metrics-address=0.0.0.0
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: control, containerPort: 18516}
            - {name: metrics, containerPort: 18517}
          startupProbe:
            tcpSocket: {port: metrics}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
{{- end }}

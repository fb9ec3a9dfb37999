{{- $alone := eq .Values.mode "monitor" }}
{{- if and (or .Values.monitor.podMonitor .Values.monitor.prometheusRule) (not (or $alone .Values.monitor.enabled .Values.retest)) }}
{{- fail "monitor.podMonitor and monitor.prometheusRule need a monitor. Set monitor.enabled=true, or set both to false." }}
{{- end }}
{{- if or $alone .Values.monitor.enabled }}
{{- $name := printf "%s%s" (include "verbs4j.name" .) (ternary "" "-monitor" $alone) }}
{{- $pod := dict "root" . "component" "monitor" }}
{{- $labels := include "verbs4j.labels" . | fromYaml }}
{{- $selector := deepCopy $labels }}
{{- if not $alone }}{{ $_ := set $selector "app.kubernetes.io/component" "monitor" }}{{ end }}
{{- $forPrometheus := merge (deepCopy $labels) (.Values.monitor.prometheusLabels | default dict) }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: {{ $name }}, labels: {{ toJson $labels }}}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    {{- include "verbs4j.pod" $pod | nindent 4 }}
      # A driver cannot be reloaded while a device is open. NVIDIA's Network Operator sets this label meanwhile, and the pod then leaves.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: network.nvidia.com/operator.mofed.wait, operator: NotIn, values: ["true"]}
      containers:
        - name: verbs4j
          {{- include "verbs4j.container" $pod | nindent 10 }}
          command: [verbs4j, monitor]
          args:
            - --discover={{ $name }}
            - --token-file=/token/token
            - --metrics-address=0.0.0.0
            {{- range include "verbs4j.monitorArgs" . | fromJsonArray }}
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
---
# Its DNS name has the address of each monitor.
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}, labels: {{ toJson $labels }}}
spec:
  clusterIP: None
  selector: {{ toJson $selector }}
  ports:
    - {name: control, port: 18516}
    - {name: metrics, port: 18517}
{{- if .Values.monitor.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: {{ $name }}, labels: {{ toJson $forPrometheus }}}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  podMetricsEndpoints:
    - port: metrics
      interval: 30s
      # A node's new pod is then the same target, so the rules still know its host if it never answers.
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}]
{{- end }}
{{- if .Values.monitor.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: {{ $name }}, labels: {{ toJson $forPrometheus }}}
spec:
  groups:
    {{- (.Files.Get "alerts.yaml" | fromYaml).groups | toYaml | nindent 4 }}
    {{- if and (eq .Values.mode "nightly") (include "verbs4j.usesHostPaths" .) }}
    - name: verbs4j-nightly
      rules:
        - alert: RdmaCheckMissing
          expr: absent(verbs4j:check_start{check="{{ include "verbs4j.name" . }}"})
          for: 30h
          labels: {severity: warning}
          annotations:
            summary: "No monitor has a result of the nightly test. Check its CronJob, and that the monitors run."
    {{- end }}
{{- end }}
{{- end }}

{{/* The name leaves room for a CronJob's time and a pod's index within a host name's 63 characters. */}}
{{- define "verbs4j.name" -}}
{{ ternary .Release.Name (printf "verbs4j-%s" .Release.Name) (hasPrefix "verbs4j" .Release.Name) | replace "." "-" | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "verbs4j.labels" -}}
app.kubernetes.io/name: verbs4j
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "verbs4j.resources" -}}
{{- $monitor := eq .Values.mode "monitor" }}
{{- $resources := deepCopy (ternary .Values.monitor.resources .Values.resources $monitor) }}
{{- $limits := $resources.limits | default dict }}
{{- range ternary .Values.monitor.rails .Values.rails (eq .Values.mode "monitor") }}
{{- $_ := set $limits .resource (add (.count | default 1) (get $limits .resource | default 0)) }}
{{- end }}
{{- if and .Values.gpus (not $monitor) }}
{{- $_ := set $limits .Values.gpuResource (int .Values.gpus) }}
{{- end }}
{{- toYaml (set $resources "limits" $limits) }}
{{- end }}

{{/* What every container has. */}}
{{- define "verbs4j.container" -}}
image: {{ .Values.image | quote }}
env:
  - name: VERBS4J_NODE_NAME
    valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
  {{- if ne .Values.mode "monitor" }}
  - name: JOB_NAME
    valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
  {{- end }}
resources: {{- include "verbs4j.resources" . | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: token, mountPath: /token, readOnly: true}
  {{- if ne .Values.mode "monitor" }}
  - {name: results, mountPath: /results}
  {{- end }}
{{- end }}

{{/* The options that verify and fabric share. */}}
{{- define "verbs4j.testArgs" -}}
- --token-file=/token/token
{{- with .Values.expectedRails }}
- --rails={{ . }}
{{- end }}
{{- if .Values.gpus }}
- {{ ternary "--use_rocm" "--use_cuda" (hasPrefix "amd.com/" .Values.gpuResource) }}=closest
{{- end }}
{{- range .Values.args }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* A pod's template, up to its containers. The argument is a dictionary with the root context and the pod's component. */}}
{{- define "verbs4j.pod" -}}
{{- $component := .component }}
{{- with .root -}}
{{- $networks := list }}
{{- range ternary .Values.monitor.rails .Values.rails (eq .Values.mode "monitor") }}{{ with .network }}{{ $networks = append $networks . }}{{ end }}{{ end -}}
metadata:
  labels:
    {{- include "verbs4j.labels" . | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  annotations:
    kubectl.kubernetes.io/default-container: verbs4j
    {{- with $networks }}
    k8s.v1.cni.cncf.io/networks: {{ join "," . | quote }}
    {{- end }}
    {{- if eq $component "monitor" }}
    prometheus.io/scrape: "true"
    prometheus.io/port: "18517"
    {{- end }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  tolerations: {{ toJson .Values.tolerations }}
  volumes:
    - {name: tmp, emptyDir: {}}
    - name: token
      secret: {secretName: {{ .Values.tokenSecret | default (include "verbs4j.name" .) | quote }}}
    {{- if ne $component "monitor" }}
    - name: results
      {{- if .Values.results.claim }}
      persistentVolumeClaim: {claimName: {{ quote .Values.results.claim }}}
      {{- else if .Values.results.hostPath }}
      hostPath: {path: {{ quote .Values.results.hostPath }}, type: DirectoryOrCreate}
      {{- else }}
      emptyDir: {}
      {{- end }}
  restartPolicy: Never
  initContainers:
    - name: doctor
      # The test runs whatever doctor says, so that the other nodes learn this one's name and its fault.
      command: [sh, -c, "verbs4j doctor || true"]
      {{- include "verbs4j.container" . | nindent 6 }}
    {{- end }}
{{- end }}
{{- end }}

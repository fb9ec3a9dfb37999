{{/* The name leaves room for a Job's suffix and a pod's index within a host name's 63 characters. */}}
{{- define "verbs4j.name" -}}
{{ ternary .Release.Name (printf "verbs4j-%s" .Release.Name) (hasPrefix "verbs4j" .Release.Name) | replace "." "-" | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "verbs4j.labels" -}}
app.kubernetes.io/name: verbs4j
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* A Job cannot be changed. Helm gives it a new name at each upgrade. Under Argo CD the revision is always 1, so it has to replace the Job. */}}
{{- define "verbs4j.jobAnnotations" -}}
argocd.argoproj.io/sync-options: Force=true,Replace=true
{{- end }}

{{/* It is not empty if pods mount directories of their nodes. Pod Security's baseline level forbids those together with IPC_LOCK. */}}
{{- define "verbs4j.usesHostPaths" -}}
{{- $added := dig "capabilities" "add" list (.Values.securityContext | default dict) | default list }}
{{- $isElevated := or .Values.privileged (has "IPC_LOCK" $added) (has "CAP_IPC_LOCK" $added) (has "ALL" $added) }}
{{- if and $isElevated (ne (toString .Values.hostPaths) "false") }}yes{{ end }}
{{- end }}

{{/* The templates below take a dictionary with the root context and the pod's component. */}}

{{- define "verbs4j.resources" -}}
{{- $monitor := eq .component "monitor" }}
{{- $own := ternary .root.Values.monitor .root.Values $monitor }}
{{- $resources := deepCopy ($own.resources | default dict) }}
{{- $limits := $resources.limits | default dict }}
{{- range $rail := $own.rails }}
{{- with $rail.resource }}{{ $_ := set $limits . (add ($rail.count | default 1) (get $limits . | default 0)) }}{{ end }}
{{- end }}
{{- if and .root.Values.gpus (not $monitor) }}
{{- $_ := set $limits .root.Values.gpuResource (int .root.Values.gpus) }}
{{- end }}
{{- $claims := list }}
{{- range $own.resourceClaims }}{{ $claims = append $claims (dict "name" .name) }}{{ end }}
{{- with $claims }}{{ $_ := set $resources "claims" . }}{{ end }}
{{- toYaml (set $resources "limits" $limits) }}
{{- end }}

{{/* What every container with RDMA has. */}}
{{- define "verbs4j.container" -}}
{{- $monitor := eq .component "monitor" }}
{{- $resources := include "verbs4j.resources" . }}
{{- with .root -}}
image: {{ .Values.image | quote }}
env:
  - name: VERBS4J_NODE_NAME
    valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
  {{- if not $monitor }}
  - name: JOB_NAME
    valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
  {{- end }}
  {{- range .Values.env }}
  - {{ toJson . }}
  {{- end }}
resources: {{- $resources | nindent 2 }}
{{- $security := deepCopy (.Values.securityContext | default dict) }}
{{- if .Values.privileged }}
{{- $_ := set (unset $security "allowPrivilegeEscalation") "privileged" true }}
{{- end }}
securityContext: {{ toJson $security }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: token, mountPath: /token, readOnly: true}
  {{- if not $monitor }}
  - {name: results, mountPath: /results}
  {{- end }}
  {{- if include "verbs4j.usesHostPaths" . }}
  - {name: host-sys, mountPath: /host/sys, readOnly: true}
  - {name: state, mountPath: /var/lib/verbs4j, readOnly: {{ not $monitor }}}
  {{- end }}
  {{- range .Values.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The options that verify and fabric share. It takes the root context. */}}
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

{{/* The long name of the option that an argument starts with. */}}
{{- define "verbs4j.optionName" -}}
{{ ternary "--sl" (first (splitList "=" .)) (hasPrefix "-S" .) }}
{{- end }}

{{/* The monitor's options, as JSON. Beside a test it takes those of the test's that describe the network, unless it has its own of that name. */}}
{{- define "verbs4j.monitorArgs" -}}
{{- $own := .Values.monitor.args | default list }}
{{- $wanted := list "--exclude" "--tclass" "--sl" "--pkey_index" }}
{{- range $own }}{{ $wanted = without $wanted (include "verbs4j.optionName" .) }}{{ end }}
{{- $args := list }}
{{- $takes := false }}
{{- range .Values.args }}
{{- if hasPrefix "-" . }}{{ $takes = has (include "verbs4j.optionName" .) $wanted }}{{ end }}
{{- if or $takes (eq $.Values.mode "monitor") }}{{ $args = append $args . }}{{ end }}
{{- end }}
{{- toJson (concat $args $own | default list) }}
{{- end }}

{{- define "verbs4j.podLabels" -}}
{{- $ours := set (include "verbs4j.labels" .root | fromYaml) "app.kubernetes.io/component" .component }}
{{- toJson (merge $ours (.root.Values.podLabels | default dict)) }}
{{- end }}

{{/* The template of a pod with RDMA, up to its containers. */}}
{{- define "verbs4j.pod" -}}
{{- $monitor := eq .component "monitor" }}
{{- $own := ternary .root.Values.monitor .root.Values $monitor }}
{{- $annotations := dict "kubectl.kubernetes.io/default-container" "verbs4j" }}
{{- $networks := list }}
{{- range $own.rails }}{{ with .network }}{{ $networks = append $networks . }}{{ end }}{{ end }}
{{- with $networks }}{{ $_ := set $annotations "k8s.v1.cni.cncf.io/networks" (join "," .) }}{{ end }}
{{- if $monitor }}{{ $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "18517") }}{{ end }}
{{- $container := include "verbs4j.container" . -}}
metadata:
  labels: {{ include "verbs4j.podLabels" . }}
  annotations: {{ toJson (mergeOverwrite $annotations ($own.podAnnotations | default dict)) }}
{{- with .root }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  {{- $tolerations := .Values.tolerations | default list }}
  {{- if has $.component (list "server" "client") }}
  {{- $tolerations = append $tolerations (dict "key" "node.kubernetes.io/unschedulable" "operator" "Exists") }}
  {{- end }}
  tolerations: {{ toJson $tolerations }}
  {{- with $own.resourceClaims }}
  resourceClaims: {{ toJson . }}
  {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    # Naming the key makes the pod wait until Kubernetes has filled it in.
    - name: token
      secret: {secretName: {{ .Values.tokenSecret | default (printf "%s-token" (include "verbs4j.name" .)) | quote }}, items: [{key: token, path: token}]}
    {{- if include "verbs4j.usesHostPaths" . }}
    - {name: host-sys, hostPath: {path: /sys}}
    - {name: state, hostPath: {path: /var/lib/verbs4j, type: DirectoryOrCreate}}
    {{- end }}
    {{- range .Values.volumes }}
    - {{ toJson . }}
    {{- end }}
    {{- if not $monitor }}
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
      {{- $container | nindent 6 }}
    {{- end }}
{{- end }}
{{- end }}

{{/* A Job that waited until its deadline would be ended before it could name the absent nodes. */}}
{{- define "verbs4j.wait" -}}
{{- lt (int .Values.waitSeconds) (int .Values.deadlineSeconds) | ternary (int .Values.waitSeconds) (div .Values.deadlineSeconds 2) }}
{{- end }}

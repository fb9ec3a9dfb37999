{{- if has .Values.mode (list "cluster" "nightly") }}
{{- $name := include "verbs4j.name" . }}
{{- $labels := include "verbs4j.labels" . | fromYaml | toJson }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (printf "%s-runner" $name) "namespace" .Release.Namespace) | toJson }}
{{- $clusterName := printf "%s:%s" .Release.Namespace $name | quote }}
{{- $job := include "verbs4j.fabricJob" . | fromYaml }}
{{- with $job.Error }}{{ fail . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}, labels: {{ $labels }}}
data:
  job.json: {{ toJson $job | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}-runner, labels: {{ $labels }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}-runner, labels: {{ $labels }}}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}-runner, labels: {{ $labels }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-runner}
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $clusterName }}, labels: {{ $labels }}}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list{{ if .Values.cordon }}, get, patch{{ end }}]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $clusterName }}, labels: {{ $labels }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $clusterName }}}
subjects: {{ $subjects }}
{{- end }}

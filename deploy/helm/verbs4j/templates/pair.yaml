{{- if eq .Values.mode "pair" }}
{{- if ne (len (.Values.pair | default list)) 2 }}
{{- fail "The mode pair needs the names of two nodes. Pass --set 'pair={NODE,NODE}'." }}
{{- end }}
{{- $name := include "verbs4j.name" . }}
{{- range $index, $side := list "server" "client" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-{{ $side }}-{{ $.Release.Revision }}
  labels: {{- include "verbs4j.labels" $ | nindent 4 }}
  annotations: {{- include "verbs4j.jobAnnotations" $ | nindent 4 }}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $.Values.deadlineSeconds }}
  template:
    {{- include "verbs4j.pod" (dict "root" $ "component" $side) | nindent 4 }}
      hostname: {{ $side }}-{{ $.Release.Revision }}
      subdomain: {{ $name }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields:
                  - {key: metadata.name, operator: In, values: [{{ index $.Values.pair $index | quote }}]}
      containers:
        - name: verbs4j
          {{- include "verbs4j.container" (dict "root" $ "component" $side) | nindent 10 }}
          command: [sh, -c, 'exec verbs4j verify --json-file="/results/$JOB_NAME-$$(date -u +%Y%m%dT%H%M%S).json" "$@"', verify]
          args:
            {{- include "verbs4j.testArgs" $ | nindent 12 }}
            {{- if eq $side "client" }}
            - --wait={{ include "verbs4j.wait" $ }}
            - server-{{ $.Release.Revision }}.{{ $name }}
            {{- end }}
{{- end }}
{{- end }}

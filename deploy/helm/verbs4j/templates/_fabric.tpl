{{/* The specification of the Job that runs 'verbs4j fabric' with one pod on each node. */}}
{{- define "verbs4j.fabricJob" -}}
{{- $name := include "verbs4j.name" . -}}
completions: {{ int .Values.nodes }}
parallelism: {{ int .Values.nodes }}
completionMode: Indexed
# A rank that fails is not restarted, and the others go on to name it.
backoffLimitPerIndex: 0
activeDeadlineSeconds: {{ int .Values.deadlineSeconds }}
template:
  {{- include "verbs4j.pod" (dict "root" . "component" "fabric") | nindent 2 }}
    subdomain: {{ $name }}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- include "verbs4j.labels" . | nindent 16 }}
    containers:
      - name: verbs4j
        {{- include "verbs4j.container" . | nindent 8 }}
        # Only rank 0 writes these files.
        command:
          - sh
          - -c
          - |
            result="/results/$JOB_NAME-$$(date -u +%Y%m%dT%H%M%S)"
            exec verbs4j fabric --json="$result.json" --bad-nodes="$result.bad-nodes" --prometheus=/results/{{ $name }}.prom "$@"
          - fabric
        args:
          - --peers=$(JOB_NAME)-[0-{{ sub .Values.nodes 1 }}].{{ $name }}
          - --wait={{ int .Values.waitSeconds }}
          {{- if .Values.quick }}
          - --quick
          {{- end }}
          {{- include "verbs4j.testArgs" . | nindent 10 }}
{{- end }}

{{/* The Job that runs 'verbs4j fabric' with one pod on each node. The runner adds its name, its size, LAST_RANK and SUFFIX. */}}
{{- define "verbs4j.fabricJob" -}}
{{- $name := include "verbs4j.name" . }}
{{- $pod := dict "root" . "component" "fabric" -}}
apiVersion: batch/v1
kind: Job
metadata:
  generateName: {{ $name }}-
  labels: {{ include "verbs4j.podLabels" $pod }}
spec:
  completionMode: Indexed
  # A rank that fails is not restarted, and the others go on to name it.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: {{ int .Values.deadlineSeconds }}
  template:
    {{- include "verbs4j.pod" $pod | nindent 4 }}
      subdomain: {{ $name }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  {{- include "verbs4j.labels" . | nindent 18 }}
                  app.kubernetes.io/component: fabric
      containers:
        - name: verbs4j
          {{- include "verbs4j.container" $pod | nindent 10 }}
          # Only rank 0 writes these files. The runner reads the states from its log.
          command:
            - sh
            - -c
            - |
              result="/results/$JOB_NAME$SUFFIX-$$(date -u +%Y%m%dT%H%M%S)"
              exec verbs4j fabric --json="$result.json" --bad-nodes="$result.bad-nodes" --prometheus="/results/{{ $name }}$SUFFIX.prom" --states=/dev/stdout "$@"
            - fabric
          args:
            - --peers=$(JOB_NAME)-[0-$(LAST_RANK)].{{ $name }}
            - --wait={{ include "verbs4j.wait" . }}
            {{- if .Values.quick }}
            - --quick
            {{- end }}
            {{- include "verbs4j.testArgs" . | nindent 12 }}
{{- end }}

{{/* The specification of the runner's Job. Its one pod chooses the nodes, starts the Job above, and marks the nodes. */}}
{{- define "verbs4j.runnerJob" -}}
{{- $name := include "verbs4j.name" . }}
{{- $tellsMonitor := and (eq .Values.mode "nightly") (include "verbs4j.usesHostPaths" .) -}}
backoffLimit: 0
# This allows for a test and a retest.
activeDeadlineSeconds: {{ add (mul 2 .Values.deadlineSeconds) 300 }}
template:
  metadata:
    labels: {{ include "verbs4j.podLabels" (dict "root" . "component" "runner") }}
  spec:
    serviceAccountName: {{ $name }}-runner
    restartPolicy: Never
    enableServiceLinks: false
    imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
    nodeSelector: {{ toJson .Values.nodeSelector }}
    tolerations: {{ toJson .Values.tolerations }}
    {{- if $tellsMonitor }}
    # The monitor of its node tells Prometheus how the test has ended.
    affinity:
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              namespaceSelector: {}
              labelSelector: {matchLabels: {app.kubernetes.io/name: verbs4j, app.kubernetes.io/component: monitor}}
    {{- end }}
    volumes:
      - {name: tmp, emptyDir: {}}
      - {name: job, configMap: {name: {{ $name }}}}
      {{- if $tellsMonitor }}
      - {name: checks, hostPath: {path: /var/lib/verbs4j/checks, type: DirectoryOrCreate}}
      {{- end }}
    containers:
      - name: verbs4j
        image: {{ .Values.image | quote }}
        command: [verbs4j, kubernetes]
        args:
          - --job=/job/job.json
          - --nodes={{ int .Values.nodes }}
          - --wait={{ include "verbs4j.wait" . }}
          {{- if .Values.cordon }}
          - --cordon
          {{- end }}
          {{- range .Values.retest }}
          - {{ printf "--retest=%s" . | quote }}
          {{- end }}
          {{- if $tellsMonitor }}
          - --prometheus=/checks/{{ $name }}.prom
          {{- end }}
        env:
          - name: JOB_NAME
            valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
          - name: JOB_UID
            valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 512Mi}
        securityContext:
          {{- if $tellsMonitor }}
          runAsUser: 0 # The node's directory belongs to root.
          {{- end }}
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
          - {name: tmp, mountPath: /tmp}
          - {name: job, mountPath: /job}
          {{- if $tellsMonitor }}
          - {name: checks, mountPath: /checks}
          {{- end }}
{{- end }}

apiVersion: batch/v1
kind: Job
metadata:
  name: verbs4j-fabric
spec:
  # For N hosts, set these two to N, and the range in --peers to 0 to N-1.
  completions: 4
  parallelism: 4
  completionMode: Indexed
  # A rank that fails is not restarted, and the others go on to name it.
  backoffLimitPerIndex: 0
  # This allows all pairs of 1,000 hosts. With --quick, half an hour is enough.
  activeDeadlineSeconds: 43200
  template:
    metadata:
      labels: {app.kubernetes.io/name: verbs4j-fabric}
    spec:
      subdomain: verbs4j-fabric
      restartPolicy: Never
      automountServiceAccountToken: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: verbs4j-fabric}
      volumes:
        - {name: tmp, emptyDir: {}}
        # A pod's own /sys lacks the counters of a shared device.
        - {name: host-sys, hostPath: {path: /sys}}
      containers:
        - name: verbs4j
          image: verbs4j
          env:
            - name: VERBS4J_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: JOB_NAME
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
            - {name: SERVICE_NAME, value: verbs4j-fabric} # names.yaml gives it the Service's prefix
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: host-sys, mountPath: /host/sys, readOnly: true}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 0 # IPC_LOCK takes effect only for root
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [IPC_LOCK]}
          command: [verbs4j, fabric]
          args: ["--peers=$(JOB_NAME)-[0-3].$(SERVICE_NAME)"]

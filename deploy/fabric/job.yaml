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
  template:
    metadata:
      labels: {app.kubernetes.io/name: verbs4j-fabric}
    spec:
      subdomain: verbs4j-fabric
      restartPolicy: Never
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: verbs4j-fabric}
      volumes:
        - {name: tmp, emptyDir: {}}
      containers:
        - name: verbs4j
          image: verbs4j
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 0 # IPC_LOCK takes effect only for root
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [IPC_LOCK]}
          command: [verbs4j, fabric]
          args: ["--peers=verbs4j-fabric-[0-3].verbs4j-fabric"]

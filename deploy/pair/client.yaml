apiVersion: batch/v1
kind: Job
metadata:
  name: verbs4j-client
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels: {app.kubernetes.io/name: verbs4j-pair, app.kubernetes.io/component: client}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: verbs4j-pair}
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
            - {name: SERVICE_NAME, value: verbs4j-server} # names.yaml gives it the Service's prefix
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
          # verify runs whatever doctor says, so that the other side learns the cause too.
          command: [sh, -c, 'verbs4j doctor; exec verbs4j verify "$@"', verify]
          args: [--port=18515, --wait=600, $(SERVICE_NAME)]

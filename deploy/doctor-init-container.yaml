# A Job of yours that starts only if RDMA works in its pod. Copy the init container, and give it your own resources.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 86400
  template:
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      initContainers:
        - name: doctor
          image: verbs4j
          command: [verbs4j, doctor, --rails=8, --gpu]
          # 'kubectl describe pod' then shows the cause.
          terminationMessagePolicy: FallbackToLogsOnError
          # An init container gets devices only if it asks for them itself. The pod needs no more for that.
          resources: &devices
            limits: {rdma/rdma_shared_device_a: 1, nvidia.com/gpu: 8}
          securityContext: &pinning
            runAsUser: 0
            capabilities: {add: [IPC_LOCK]}
      containers:
        - name: training
          image: your-image
          resources: *devices
          securityContext: *pinning

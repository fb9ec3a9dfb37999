# pair tests two chosen nodes, cluster tests many once, nightly does that on a schedule, and monitor keeps watching them.
mode: cluster

# The image that you built from deploy/Containerfile.
image: verbs4j
imagePullSecrets: []

# In the mode pair, the names of the two nodes.
pair: []

# In the modes cluster and nightly, how many nodes to test. The selector must match at least so many.
nodes: 4
# False tests all pairs, which takes hours on a large cluster. Raise deadlineSeconds with it.
quick: true
# How long rank 0 waits for the other pods. It then tests those that came.
waitSeconds: 300
# In the mode nightly, when to run.
schedule: "0 3 * * *"
timeZone: Etc/UTC
# Kubernetes ends each Job after this time, even if some of its pods were never scheduled.
deadlineSeconds: 1800

nodeSelector: {}
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}

# What gives the pod its RDMA devices. Each entry has a resource, and the Multus network that goes with it, if any.
# An entry with a count takes so many of its resource.
# Multus takes devices from a shared pool in no fixed order, so give each rail a resource of its own:
#   - {resource: nvidia.com/rail1, network: rail1}
#   - {resource: nvidia.com/rail2, network: rail2}
rails:
  - resource: rdma/rdma_shared_device_a
# If this is above 0, a node with fewer rails fails.
expectedRails: 0
hostNetwork: false

# If this is above 0, each pod asks for so many GPUs, and each rail uses the memory of the closest. The monitor uses none.
gpus: 0
# With amd.com/gpu, the image needs ROCm's HIP runtime.
gpuResource: nvidia.com/gpu

# More options for verify, fabric or monitor, such as [--tclass=106].
args: []

resources:
  requests: {cpu: "2", memory: 512Mi}
  limits: {memory: 2Gi}

# IPC_LOCK takes effect only for root.
securityContext:
  runAsUser: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL], add: [IPC_LOCK]}

# Where results outlive their Job: a claim that all nodes can mount, or else a directory on the node that wrote them.
results:
  claim: ""
  hostPath: /var/lib/verbs4j

# A Secret of yours with the key token. Without one, the chart makes its own.
tokenSecret: ""

monitor:
  # The monitor uses these in place of the rails above. It never ends, so it must not hold a resource that jobs need.
  # On RoCE it also needs an address on each rail, from a macvlan network or from hostNetwork.
  rails:
    - resource: rdma/rdma_shared_device_a
  resources:
    requests: {cpu: 10m, memory: 100Mi}
    limits: {memory: 200Mi}

# pair tests two chosen nodes, cluster tests many once, nightly does that on a schedule, and monitor keeps watching them.
mode: cluster

# The image that you built from deploy/Containerfile.
image: verbs4j
imagePullSecrets: []

# In the mode pair, the names of the two nodes. They may be cordoned.
pair: []

# The modes cluster and nightly test every node that matches nodeSelector and has RDMA. If this is above 0, they test at most so many.
nodes: 0
# With true, they cordon the nodes that are broken, and uncordon those of them that pass again.
cordon: false
# If this has names, only those nodes are tested, against healthy partners. They may be cordoned.
retest: []
# False tests all pairs, which takes hours on a large cluster. Raise deadlineSeconds with it.
quick: true
# How long rank 0 waits for the other pods. It then tests those that came. If this is not below deadlineSeconds, it waits for half of that.
waitSeconds: 300
# In the mode nightly, when to run.
schedule: "0 3 * * *"
timeZone: Etc/UTC
# Kubernetes ends each Job after this time, even if some of its pods were never scheduled.
deadlineSeconds: 1800

nodeSelector: {}
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}

# What gives the pod its RDMA devices. Each entry has a resource, the Multus network that goes with it, or both.
# An entry with a count takes so many of its resource.
# Multus takes devices from a shared pool in no fixed order, so give each rail a resource of its own:
#   - {resource: nvidia.com/rail1, network: rail1}
#   - {resource: nvidia.com/rail2, network: rail2}
rails:
  - resource: rdma/rdma_shared_device_a
# If this is above 0, a node with fewer rails fails.
expectedRails: 0
hostNetwork: false

# Some clouds hand out RDMA in other ways, which ../examples shows. The lists are as in a pod's manifest.
podAnnotations: {}
podLabels: {}
resourceClaims: []
volumes: []
volumeMounts: []
env: []
privileged: false

# Pods mount the node's /sys to see the ports' counters, and /var/lib/verbs4j, where the monitor remembers flaps.
# They do neither with false, or if they lack IPC_LOCK, as under Pod Security's baseline level. results.hostPath is not affected.
hostPaths: true

# If this is above 0, each pod asks for so many GPUs, and each rail uses the memory of the closest. The monitor uses none.
gpus: 0
# With amd.com/gpu, the image needs ROCm's HIP runtime.
gpuResource: nvidia.com/gpu

# More options for verify, fabric or monitor, such as [--tclass=106].
# A monitor that runs beside a test takes --exclude, --tclass, --sl and --pkey_index from here, unless monitor.args has them.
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
  # With true, the monitor runs beside the test of any other mode.
  enabled: false
  # With true, the chart makes these objects of the Prometheus Operator, with the labels by which your Prometheus selects them.
  podMonitor: false
  prometheusRule: false
  prometheusLabels: {}
  args: []
  # The monitor uses the following in place of those above. It never ends, so it must not hold a resource that jobs need.
  podAnnotations: {}
  resourceClaims: []
  # On RoCE it also needs an address on each rail, from a macvlan network or from hostNetwork.
  rails:
    - resource: rdma/rdma_shared_device_a
  resources:
    requests: {cpu: 10m, memory: 100Mi}
    limits: {memory: 200Mi}

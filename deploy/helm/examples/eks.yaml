# Amazon EKS with p5.48xlarge nodes, which have 32 EFAs and 8 GPUs each. It has not run on EKS.
# The cluster needs AWS's EFA device plugin, and the nodes one subnet and a security group that admits itself.
nodeSelector: {node.kubernetes.io/instance-type: p5.48xlarge}
rails:
  - {resource: vpc.amazonaws.com/efa, count: 32}
expectedRails: 32
gpus: 8
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}
  - {key: vpc.amazonaws.com/efa, operator: Exists}
# The four EFAs of a GPU take turns, so eight are loaded at once, and each has a thread that polls.
resources:
  requests: {cpu: "16", memory: 2Gi}
  limits: {memory: 4Gi}

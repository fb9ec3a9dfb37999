# OKE with BM.GPU.H100.8 nodes, whose pods take the node's network and devices. It has not run on OKE.
nodeSelector: {node.kubernetes.io/instance-type: BM.GPU.H100.8}
hostNetwork: true
privileged: true
rails: []
volumes:
  - {name: devices, hostPath: {path: /dev/infiniband}}
volumeMounts:
  - {name: devices, mountPath: /dev/infiniband}
expectedRails: 16
gpus: 8
# Oracle's own manifests give NCCL this traffic class, and leave out these two ports.
args: [--tclass=41, "--exclude=mlx5_2,mlx5_11"]
resources:
  requests: {cpu: "8", memory: 1Gi}
  limits: {memory: 4Gi}
monitor:
  rails: []

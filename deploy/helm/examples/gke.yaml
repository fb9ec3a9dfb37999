# GKE with A4 nodes, whose eight NICs come from the networks rdma-0 to rdma-7. It has not run on GKE.
# A pod owns those NICs, so the monitor cannot share them with jobs.
nodeSelector: {cloud.google.com/gke-accelerator: nvidia-b200}
podAnnotations:
  networking.gke.io/default-interface: eth0
  networking.gke.io/interfaces: >-
    [{"interfaceName": "eth0", "network": "default"},
    {"interfaceName": "eth2", "network": "rdma-0"},
    {"interfaceName": "eth3", "network": "rdma-1"},
    {"interfaceName": "eth4", "network": "rdma-2"},
    {"interfaceName": "eth5", "network": "rdma-3"},
    {"interfaceName": "eth6", "network": "rdma-4"},
    {"interfaceName": "eth7", "network": "rdma-5"},
    {"interfaceName": "eth8", "network": "rdma-6"},
    {"interfaceName": "eth9", "network": "rdma-7"}]
rails: []
expectedRails: 8
gpus: 8
# GKE keeps NVIDIA's libraries on the node.
volumes:
  - {name: nvidia, hostPath: {path: /home/kubernetes/bin/nvidia}}
volumeMounts:
  - {name: nvidia, mountPath: /usr/local/nvidia, readOnly: true}
env:
  - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
resources:
  requests: {cpu: "8", memory: 1Gi}
  limits: {memory: 4Gi}

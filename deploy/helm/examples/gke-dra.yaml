# GKE with A4 nodes whose NICs come through dynamic resource allocation. It has not run on GKE.
# The namespace needs a ResourceClaimTemplate named all-mrdma that asks for all of a node's RDMA NICs.
nodeSelector: {cloud.google.com/gke-accelerator: nvidia-b200}
resourceClaims:
  - {name: rdma, resourceClaimTemplateName: all-mrdma}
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

# AKS with ND H100 v5 nodes, and the RDMA shared device plugin as Azure's aks-rdma-infiniband sets it up. It has not run on AKS.
# With that guide's SR-IOV plugin, use {resource: rdma/ib, count: 8}, and no monitor.
nodeSelector: {feature.node.kubernetes.io/pci-15b3.present: "true"}
rails:
  - resource: rdma/shared_ib
expectedRails: 8
gpus: 8
resources:
  requests: {cpu: "8", memory: 1Gi}
  limits: {memory: 4Gi}
monitor:
  rails:
    - resource: rdma/shared_ib

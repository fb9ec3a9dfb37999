# NVIDIA's Network Operator on RoCE, with the shared device and the macvlan network of its own examples. It has not run with that operator.
# Add an entry with the network of each further rail. InfiniBand needs no network.
nodeSelector:
  feature.node.kubernetes.io/pci-15b3.present: "true"
  network.nvidia.com/operator.mofed.wait: "false"
rails:
  - {resource: rdma/rdma_shared_device_a, network: rdma-net-ipam}
monitor:
  rails:
    - {resource: rdma/rdma_shared_device_a, network: rdma-net-ipam}

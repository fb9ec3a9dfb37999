apiVersion: v2
name: verbs4j
description: Tests and monitors RDMA between the nodes of a cluster
version: 0.1.0
kubeVersion: ">=1.29.0-0"

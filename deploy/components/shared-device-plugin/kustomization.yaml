# The RDMA shared device plugin. It is enough for InfiniBand; RoCE also needs an interface, as in macvlan.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/rdma~1rdma_shared_device_a
        value: 1

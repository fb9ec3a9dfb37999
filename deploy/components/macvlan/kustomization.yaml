# RoCE through the shared device plugin and a Multus macvlan network.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/rdma~1rdma_shared_device_a
        value: 1
      - op: add
        path: /spec/template/metadata/annotations
        value:
          k8s.v1.cni.cncf.io/networks: rdma-macvlan

# One SR-IOV virtual function.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1hostdev
        value: 1
      - op: add
        path: /spec/template/metadata/annotations
        value:
          k8s.v1.cni.cncf.io/networks: rdma-sriov

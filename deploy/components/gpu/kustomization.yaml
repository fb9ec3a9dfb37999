# GPU memory. Add it to one of the other components. Each rail tests the closest GPU, so ask for all that a node has.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
        value: 8
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --use_cuda=closest

# GPU memory. Add it to one of the other components. With several rails, ask for all of the node's GPUs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
        value: 1
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --use_cuda=closest

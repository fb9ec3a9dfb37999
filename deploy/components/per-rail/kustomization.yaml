# Eight NICs or virtual functions, each with a resource and a Multus network of its own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail1, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail2, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail3, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail4, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail5, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail6, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail7, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1rail8, value: 1}
      - op: add
        path: /spec/template/metadata/annotations
        value:
          k8s.v1.cni.cncf.io/networks: rail1,rail2,rail3,rail4,rail5,rail6,rail7,rail8
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --rails=8}

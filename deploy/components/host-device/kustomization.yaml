# Eight NICs moved into the pod by Multus host-device, from one pool. Multus hands them out in no fixed order, so
# use per-rail if each NIC must get the subnet of its own network.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1hostdev
        value: 8
      - op: add
        path: /spec/template/metadata/annotations
        value:
          k8s.v1.cni.cncf.io/networks: rail1,rail2,rail3,rail4,rail5,rail6,rail7,rail8
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --rails=8

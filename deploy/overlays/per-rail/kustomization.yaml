apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../pair]
components: [../../components/per-rail]

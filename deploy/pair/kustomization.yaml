apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml, server.yaml, client.yaml]
configurations: [names.yaml]

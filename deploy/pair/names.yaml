# Tells kustomize which fields hold the name of another object, so that namePrefix and nameSuffix change them too.
nameReference:
  - kind: Service
    fieldSpecs:
      - {kind: Job, path: spec/template/spec/containers/env/value}
  - kind: Job
    fieldSpecs:
      - {kind: Service, path: spec/selector/job-name}

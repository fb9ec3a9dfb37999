apiVersion: v1
kind: Service
metadata:
  name: verbs4j-fabric
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: verbs4j-fabric}
  ports:
    - {name: control, port: 18515}

apiVersion: v1
kind: Service
metadata:
  name: verbs4j-server
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: verbs4j-pair, app.kubernetes.io/component: server}
  ports:
    - {name: control, port: 18515}

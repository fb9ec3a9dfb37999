apiVersion: v1
kind: Service
metadata:
  name: verbs4j-server
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {job-name: verbs4j-server}
  ports:
    - {name: control, port: 18515}

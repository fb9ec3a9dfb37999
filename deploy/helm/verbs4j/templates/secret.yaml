{{- if not .Values.tokenSecret }}
{{- $name := printf "%s-token" (include "verbs4j.name" .) }}
# A random value in a template would change at each of Argo CD's syncs. So Kubernetes makes the token, once, for an account that has no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
  annotations: {argocd.argoproj.io/sync-wave: "-2"}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $name }}
  labels: {{- include "verbs4j.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}
    # Kubernetes deletes it if the account does not exist yet.
    argocd.argoproj.io/sync-wave: "-1"
{{- end }}

apiVersion: v1
kind: Namespace
metadata:
  name: evamcp-system
  labels:
    pod-security.kubernetes.io/enforce: restricted

apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: main
spec:
  displayName: Основной
---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: branch
spec:
  displayName: Филиал
  limits: {concurrentJobs: 1}

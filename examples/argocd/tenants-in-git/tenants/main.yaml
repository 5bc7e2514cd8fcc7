apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: main
  labels: {example.com/reports: enabled}
spec:
  displayName: Основной
  values:
    - {name: region, value: Москва}

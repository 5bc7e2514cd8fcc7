apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: north
  labels: {example.com/reports: enabled}
spec:
  displayName: Северный
  values:
    - {name: region, value: Архангельск}

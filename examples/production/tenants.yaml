apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: main
spec:
  displayName: Основной
  limits: {callsPerSecond: 200}
---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: trial
spec:
  displayName: Пробный доступ
  denyTools: [create_*]
  servers: # for this server only
    - name: reports
      limits: {callsPerSecond: 2}

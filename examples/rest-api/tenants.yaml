apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: main
  labels: {system: erp}
spec:
  displayName: Основной
  values:
    - {name: erpUrl, value: "https://erp.example.com/main/api"}
    - name: erpToken
      valueFrom:
        secretKeyRef: {name: erp-main, key: token}
---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: branch
  labels: {system: erp}
spec:
  displayName: Филиал
  valuesFrom: # each key of the Secret is a value
    - secretRef: {name: erp-branch}

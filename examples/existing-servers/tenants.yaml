apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: main
spec:
  displayName: Основной
  values:
    - name: crmToken
      valueFrom:
        secretKeyRef: {name: crm-tokens, key: main}
---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: branch
spec:
  displayName: Филиал
  values:
    - name: crmToken
      valueFrom:
        secretKeyRef: {name: crm-tokens, key: branch}
---
# Placeholders. Keep real credentials out of git.
apiVersion: v1
kind: Secret
metadata:
  name: crm-tokens
stringData:
  main: token-of-main
  branch: token-of-branch

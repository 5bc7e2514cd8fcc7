# Placeholders. Keep real credentials out of git.
apiVersion: v1
kind: Secret
metadata:
  name: erp-main
stringData:
  token: token-of-main
---
apiVersion: v1
kind: Secret
metadata:
  name: erp-branch
stringData:
  erpUrl: https://erp.example.com/branch/api
  erpToken: token-of-branch

apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: python
spec:
  replicas: 2
  tenants:
    default: main
  ingress:
    host: mcp.example.com
  image: PYTHON_IMAGE
  pod:
    env:
      - name: POD_SECRET
        valueFrom:
          secretKeyRef: {name: crm-tokens, key: main}
  upstreams:
    - name: crm
      stdio:
        command: [python, app/crm.py]
        env:
          - {name: CRM_TOKEN, value: "${tenant.values.crmToken}"}
      files:
        inputs: [file_path]
        outputs: true
    - name: look
      stdio:
        command: [python, /app/look.py]
        env:
          - {name: CRM_TOKEN, value: "${tenant.values.crmToken}"}

# A server that listens on HTTP, beside the runtime in the same pod.
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: scans
spec:
  tenants:
    default: main
  ingress:
    host: mcp.example.com
    path: /scans
  upstreams:
    - name: scans
      container:
        image: registry.example.com/workplace:1
        command: [python, scans.py]
        port: 8000

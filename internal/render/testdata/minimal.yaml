server:
  metadata: {name: quickstart, namespace: team, uid: "1"}
  spec:
    ingress: {host: mcp.example.com}

# A container upstream on S3, spread over nodes, behind a Gateway.
server:
  metadata: {name: reports, namespace: team, uid: "1"}
  spec:
    replicas: 3
    httpRoute:
      host: mcp.example.com
      path: /reports
      parentRefs: [{name: public, namespace: gateways, sectionName: https}]
    networkPolicy:
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: gateways}
    files:
      s3: {endpoint: "https://s3.example.com", bucket: files}
    upstreams:
      - name: scans
        container: {image: "example.com/scans:2", port: 8000, path: /mcp, args: [--host, 127.0.0.1]}
    pod:
      serviceAccountName: cloud-identity
      nodeSelector: {pool: mcp}
      priorityClassName: high
      tolerations: [{key: dedicated, operator: Exists}]

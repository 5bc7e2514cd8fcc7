apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    extraPortMappings: # Traefik's host ports
      - {containerPort: 80, hostPort: 80, listenAddress: 127.0.0.1}
      - {containerPort: 443, hostPort: 443, listenAddress: 127.0.0.1}
